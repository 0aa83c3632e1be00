'use strict';
/* global byId, el, fill, show, stat, known, ratio, percent, points, count, significant, isBinary, drawCurves */
/* exported renderThreshold, watchThreshold */

// The slider steps through the curve's own points, so its figures are exact on any scale of scores. The choice is
// kept as a threshold, not as a step, because the points change with every refresh.
const whatIf = {view: null, cuts: [], className: null, threshold: null};

// The operating point at each of the curve's thresholds, highest first.
function cutsOf(curve) {
  return curve.points.map(([threshold, hits, alarms]) => ({
    threshold,
    recall: ratio(hits, curve.positives),
    precision: ratio(hits, hits + alarms),
    fpr: ratio(alarms, curve.negatives),
    missed: Math.max(0, curve.positives - hits),
    alarms,
  }));
}

// From the model's real decisions, which need not follow the threshold.
function currentCut(model, curve, figures) {
  return {
    threshold: isBinary(model) ? model.threshold : null,
    recall: figures.recall,
    precision: figures.precision,
    fpr: 1 - figures.specificity,
    missed: Math.round(1e6 * curve.positives * (1 - figures.recall)) / 1e6,
    alarms: Math.round(1e6 * curve.negatives * (1 - figures.specificity)) / 1e6,
  };
}

function nearestCut(cuts, threshold) {
  const distance = index => Math.abs(cuts[index].threshold - threshold);
  return cuts.reduce((best, cut, index) => distance(index) < distance(best) ? index : best, 0);
}

function renderCut(cut, now) {
  const moved = cut !== now;
  const change = key => moved && known(cut[key] - now[key]) && points(cut[key] - now[key]);
  const before = (key, format) => moved && known(now[key]) && `now ${format(now[key])}`;
  fill('threshold-figures',
    stat('threshold', 'Threshold', significant(cut.threshold), before('threshold', significant), moved && 'warn'),
    stat('recall', 'Recall', percent(cut.recall), change('recall')),
    stat('precision', 'Precision', percent(cut.precision), change('precision')),
    stat('missed', 'Missed', count(cut.missed), before('missed', count)),
    stat('alarms', 'False alarms', count(cut.alarms), before('alarms', count)));
}

function renderThreshold(view) {
  const {model, frame} = view;
  if (whatIf.view && whatIf.view.model.name !== model.name) Object.assign(whatIf, {className: null, threshold: null});
  whatIf.view = view;
  const curves = frame.curves.filter(each => each.points.some(([threshold]) => known(threshold)));
  if (!show('curves', curves.length)) return;

  const curve = curves.find(each => each.class === whatIf.className) || curves[0];
  show('curve-class-label', !isBinary(model));
  fill('curve-class', curves.map(each => el('option', {value: each.class}, each.class)));
  byId('curve-class').value = curve.class;

  const {figures} = frame.classes.find(each => each.class === curve.class) || frame;
  const cuts = cutsOf(curve);
  const now = currentCut(model, curve, figures);
  const moved = whatIf.threshold !== null;
  whatIf.cuts = cuts.filter(cut => known(cut.threshold)).reverse();
  const target = [whatIf.threshold, now.threshold].find(known);
  const index = known(target) ? nearestCut(whatIf.cuts, target) : whatIf.cuts.length >> 1;
  const tried = moved || !known(now.recall) ? whatIf.cuts[index] : null;

  const slider = byId('threshold');
  slider.max = whatIf.cuts.length - 1;
  slider.value = index;
  slider.setAttribute('aria-valuetext', significant(whatIf.cuts[index].threshold));
  show('threshold-reset', moved);
  fill('threshold-note', tried ? 'On this window\'s examples. The model is not changed.' : 'Drag to try another.');
  renderCut(tried || now, now);
  const otherName = isBinary(model) && model.classes.find(name => name !== curve.class) || 'the rest';
  drawCurves({curve, cuts, figures, otherName}, now, tried || {});
}

function watchThreshold() {
  const on = (id, event, change) => byId(id).addEventListener(event, ({target}) => {
    renderThreshold(Object.assign(whatIf, change(target.value)).view);
  });
  on('threshold', 'input', value => ({threshold: whatIf.cuts[Number(value)].threshold}));
  on('threshold-reset', 'click', () => ({threshold: null}));
  on('curve-class', 'change', className => ({className, threshold: null}));
}
