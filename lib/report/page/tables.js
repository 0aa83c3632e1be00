'use strict';
/* global el, fill, show, table, withInterval, rangeBar, known, ratio, percent, decimal, points, count, significant,
   moment, isBinary */
/* exported renderSegments, renderClasses, renderMissed */

const MAX_SEGMENT_ROWS = 10;
const MAX_CLASS_ROWS = 100;
const MAX_MISSED_ROWS = 50;

function renderSegments({model, frame}) {
  if (!show('segments-card', frame.segments.length)) return;
  const misses = row => row.figures.misses || 0;
  // Each segment name divides the same misses anew, so shares are taken within a name.
  const totals = new Map();
  for (const row of frame.segments) totals.set(row.segment, (totals.get(row.segment) || 0) + misses(row));
  const share = row => ratio(misses(row), totals.get(row.segment));
  const key = isBinary(model) ? 'recall' : 'accuracy';
  const tone = row => row.figures[key + '_upper'] < frame.figures[key] ? 'bad' : '';
  const drifts = frame.segments.some(row => known(row.figures.traffic_drift));

  fill('segments-note', `Segments with the most misses. Red: ${key} clearly below the model's`);
  fill('segments', table([
    ['Segment', row => `${row.segment} = ${row.value}`, 'text'],
    ['Misses', row => count(misses(row))],
    ['Share of misses', row => el('div', 'share', rangeBar(share(row) || 0, tone(row)), percent(share(row)))],
    [isBinary(model) ? 'Recall' : 'Accuracy', row => el('span', tone(row), withInterval(row.figures, key, percent))],
    ['Traffic', row => percent(row.figures.traffic_share)],
    drifts && ['Drift', row => points(row.figures.traffic_drift)],
  ], [...frame.segments].sort((a, b) => misses(b) - misses(a)).slice(0, MAX_SEGMENT_ROWS)));
}

function renderClasses({version, frame}) {
  if (!show('classes-card', frame.figures.window_examples && frame.classes.length)) return;
  const tests = new Map(version.drop_tests.map(test => [test.class, test]));
  const test = row => tests.get(row.class) || {};
  const raised = row => Boolean(test(row).raised);
  const recall = row => known(row.figures.recall) ? row.figures.recall : 2;
  const capped = frame.classes.length > MAX_CLASS_ROWS;
  const rows = !capped ? frame.classes
    : [...frame.classes].sort((a, b) => raised(b) - raised(a) || recall(a) - recall(b)).slice(0, MAX_CLASS_ROWS);
  const column = (heading, key, format) =>
    rows.some(row => known(row.figures[key])) && [heading, row => withInterval(row.figures, key, format)];

  fill('classes-note', capped && `The ${MAX_CLASS_ROWS} of ${count(frame.classes.length)} with a drop or least recall`);
  fill('classes', table([
    ['Class', row => row.class, 'text'],
    column('Support', 'support', count),
    column('Recall', 'recall', percent),
    ['Baseline', row => [raised(row) && [el('span', 'pill bad', 'Drop'), ' '], percent(test(row).baseline)]],
    column('Precision', 'precision', percent),
    column('Specificity', 'specificity', percent),
    column('F1', 'f1', decimal),
    column('ROC AUC', 'roc_auc', decimal),
    column('Average precision', 'average_precision', decimal),
  ], rows));
}

function renderMissed({version}) {
  const rows = (version.missed || []).slice(-MAX_MISSED_ROWS).reverse();
  if (!show('missed-card', rows.length)) return;
  fill('missed', table([
    ['Id', row => row.id || '–', 'text'],
    ['Actual', row => row.actual, 'text'],
    ['Predicted', row => row.predicted, 'text'],
    rows.some(row => known(row.score)) && ['Score', row => significant(row.score)],
    rows.some(row => known(row.time)) && ['Time', row => moment(row.time)],
  ], rows));
}
