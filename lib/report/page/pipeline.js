'use strict';
/* global el, fill, show, facts, table, known, percent, count, duration, moment, bytes */
/* exported renderJoin, renderPipeline */

function renderJoin({report, model: {join, events, last_event: last}}) {
  // A merger joins nothing itself: its shards do.
  if (!show('join-card', !report.shards.length)) return;
  const live = report.mode !== 'replay';
  const {results} = join;
  const age = (label, kind) => {
    const times = [last[kind], last.example].filter(known);
    return live && [label, times.length ? `${duration(report.now - Math.max(...times))} ago` : 'never'];
  };
  const trouble = (label, value) => [label, count(value), value > 0 && 'warn'];
  fill('join', facts([
    ['Predictions', count(events.prediction)],
    ['Outcomes', count(events.outcome)],
    ['Labelled on arrival', count(events.example)],
    age('Last prediction', 'prediction'),
    age('Last label', 'outcome'),
    ['Predictions waiting', count(join.waiting_predictions)],
    ['Outcomes waiting', count(join.waiting_outcomes)],
    ['Mean label delay', duration(join.mean_label_delay_seconds)],
    ['Drop test', join.armed ? 'armed' : 'not armed', !join.armed && 'warn'],
    ['Drop test holds back', duration(join.holdback_seconds)],
    ['Matched', count(results.matched)],
    ['Given the default label', count(results.defaulted)],
    ['Expired unlabelled', count(results.expired)],
    trouble('Orphaned outcomes', results.orphaned),
    ['Duplicates', count(results.duplicate)],
    ['Corrected', count(results.corrected)],
    ['Superseded', count(results.superseded)],
    trouble('Shed', results.shed),
    ['Ids sampled', percent(join.sample_ratio), join.sample_ratio < 1 && 'warn'],
    live && ['Memory, all models', `${bytes(report.join.bytes)} of ${bytes(report.join.limit_bytes)}`],
  ]));
}

function renderRejections({rejections, lost_messages: lost}) {
  if (!show('rejections-card', rejections.total || lost)) return;
  const reasons = Object.entries(rejections.by_reason).filter(([, total]) => total).sort((a, b) => b[1] - a[1]);
  const rows = [...rejections.recent].reverse();
  fill('rejections-note', `${count(rejections.total)} across all models`,
    reasons.map(([reason, total]) => ` · ${reason} ${count(total)}`),
    lost && [' · ', el('span', 'warn', `${count(lost)} lost on the way, by sequence numbers`)]);
  fill('rejections', rows.length && table([
    rows.some(row => known(row.time)) && ['Time', row => moment(row.time), 'text'],
    ['From', row => row.origin + (row.line ? `, line ${row.line}` : ''), 'text'],
    ['Model', row => row.model || '–', 'text'],
    ['Reason', row => row.reason, 'text'],
    ['Cause', row => row.message, 'prose'],
  ], rows));
}

function renderShards({shards, now}) {
  if (!show('shards-card', shards.length)) return;
  fill('shards', table([
    ['Shard', row => row.shard, 'text'],
    ['Last summary', row => known(row.last_summary) ? `${duration(now - row.last_summary)} ago` : 'never'],
    ['State', row => row.stale ? el('span', 'pill bad', 'Stale') : el('span', 'pill good', 'Current')],
  ], shards));
}

function renderPipeline(report) {
  if (show('problems', report.problems.length)) fill('problems', `${report.problems.join(' ')} The log says more.`);
  renderRejections(report);
  renderShards(report);
  fill('footer', `recalld ${report.recalld}`, report.inputs.map(input => ` · ${input.kind} ${input.address}`));
}
