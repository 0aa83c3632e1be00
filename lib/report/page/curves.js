'use strict';
/* global fill, show, known, ratio, decimal, count, significant, colour, line, marker, axis, shareAxis, drawChart */
/* exported drawCurves, renderCalibration */

const guide = (label, from, to) =>
  line(label, [{x: 0, y: from}, {x: 1, y: to}], 'muted', {borderDash: [5, 4], borderWidth: 1});
const wash = tone => ({fill: 'start', backgroundColor: colour(tone) + '1f'});

function drawScores(curve, otherName, threshold) {
  const bins = curve.scores;
  const shares = key => bins.flatMap(bin => [bin.low, bin.high].map(x => ({x, y: ratio(bin[key], curve[key]) || 0})));
  const positives = shares('positives');
  const negatives = shares('negatives');
  const peak = Math.max(0, ...positives.concat(negatives).map(point => point.y));
  drawChart('scores-chart', [
    line(curve.class, positives, 'accent', {...wash('accent'), borderWidth: 1.5}),
    line(otherName, negatives, 'muted', {...wash('muted'), borderWidth: 1.5}),
    line('Threshold', known(threshold) ? [{x: threshold, y: 0}, {x: threshold, y: peak}] : [], 'warn'),
  ],
  axis('Score', significant, bins.length ? {min: bins[0].low, max: bins[bins.length - 1].high} : {}),
  shareAxis('Share of class', {min: 0}));
}

// `now` and `tried` are operating points: the model's own and the slider's. Either may be empty.
function drawCurves({curve, cuts, figures, otherName}, now, tried) {
  const trace = (x, y) => cuts.filter(cut => known(cut[x]) && known(cut[y]))
    .map(cut => ({x: cut[x], y: cut[y], detail: `threshold ${significant(cut.threshold)}`}));
  const markers = (x, y) => [marker('Now', now[x], now[y], 'text'), marker('What if', tried[x], tried[y], 'warn')];
  const roc = trace('fpr', 'recall');
  const prevalence = ratio(curve.positives, curve.positives + curve.negatives);

  fill('roc-note', roc.length ? `Area ${decimal(figures.roc_auc)}` : 'Needs examples of both classes');
  drawChart('roc-chart', [
    line('Recall', roc.length ? [{x: 0, y: 0}, ...roc] : [], 'accent', wash('accent')),
    guide('Chance', 0, 1),
    ...markers('fpr', 'recall'),
  ], shareAxis('False positive rate'), shareAxis('Recall'));

  fill('pr-note', `Average precision ${decimal(figures.average_precision)}`);
  drawChart('pr-chart', [
    line('Precision', trace('recall', 'precision'), 'accent'),
    guide('Chance', prevalence, prevalence),
    ...markers('recall', 'precision'),
  ], shareAxis('Recall'), shareAxis('Precision'));

  drawScores(curve, otherName, known(tried.threshold) ? tried.threshold : now.threshold);
}

function renderCalibration({frame}) {
  if (!show('calibration-card', frame.calibration.length)) return;
  const observed = frame.calibration.map(bin => ({x: bin.score, y: bin.frequency, detail: `of ${count(bin.weight)}`}));
  fill('calibration-note', `Calibration error ${decimal(frame.figures.calibration_error)}`);
  drawChart('calibration-chart', [line('Observed', observed, 'accent', {pointRadius: 3}), guide('Ideal', 0, 1)],
    shareAxis('Predicted probability'), shareAxis('Observed frequency'));
}
