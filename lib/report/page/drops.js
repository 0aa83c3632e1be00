'use strict';
/* global el, fill, note, known, percent, points, count, significant, duration, moment, raisedTests */
/* exported renderDrops, dropHeadline */

const MAX_BANNERS = 3;

function dropHeadline(test) {
  const from = known(test.baseline) ? ` from ${percent(test.baseline)}` : '';
  const to = known(test.recall_since) ? ` to ${percent(test.recall_since)}` : '';
  return `Recall of ${test.class} fell${from}${to}`;
}

function dropStart({report, version}, test) {
  if (known(test.since)) {
    const age = report.mode === 'replay' ? '' : `, ${duration(report.now - test.since)} ago`;
    return `since ${moment(test.since)}${age}`;
  }
  const open = version.drops.find(drop => drop.class === test.class && !known(drop.end_position));
  return open ? `since prediction ${count(open.start_position)}` : '';
}

function dropCause(explained) {
  if (!known(explained)) return ['No estimate is available to tell a shift in the inputs from a new kind of error.'];
  const verdict = (cause, evidence) => [el('b', '', cause), ` Recall estimated from scores alone ${evidence}.`];
  if (explained >= 2 / 3) return verdict('The inputs moved.', 'fell with it');
  if (explained <= 1 / 3) return verdict('The model is wrong in a new way.', 'did not fall with it');
  return verdict('The inputs moved, but that is not all.', `explains ${Math.round(100 * explained)}% of the fall`);
}

function renderDrops(view) {
  const raised = raisedTests(view.version);
  // A drop belongs to the version, so another window may explain it where the chosen one cannot.
  const figuresWith = key => ([view.frame, ...view.version.windows].find(frame => known(frame.figures[key])) ||
    view.frame).figures;
  const explained = figuresWith('recall_drop_explained_ratio').recall_drop_explained_ratio;
  const {restoring_threshold: threshold, restoring_precision: precision} = figuresWith('restoring_threshold');
  fill('drops',
    raised.slice(0, MAX_BANNERS).map(test => el('div', 'banner bad',
      el('h2', '', dropHeadline(test)),
      el('p', '', known(test.recall_since) && known(test.baseline) ? points(test.recall_since - test.baseline) : 'Down',
        ` ${dropStart(view, test)}`.trimEnd(), '. ', dropCause(explained)),
      known(threshold) && el('p', '', 'A threshold of ', el('b', '', significant(threshold)),
        ` would restore the baseline, at ${percent(precision)} precision.`))),
    raised.length > MAX_BANNERS && note(`Recall also fell for ${raised.length - MAX_BANNERS} more: see Classes.`));
}
