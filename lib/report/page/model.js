'use strict';
/* global el, fill, show, stat, known, percent, decimal, count, significant, interval, linkTo, isBinary, isDropped,
   versionLabel, defaultVersion, defaultWindow, renderDrops, renderTimeline, renderConfusion, renderThreshold,
   renderCalibration, renderSegments, renderClasses, renderMissed, renderEstimates, renderPaired, renderCosts,
   renderJoin, exampleCount */
/* exported renderModel */

const NO_VERSION = {name: '', reference: {}, drop_tests: [], drops: [], missed: [], windows: []};
const NO_WINDOW = {
  name: '', figures: {}, classes: [], confusion: [], segments: [], paired: null, curves: [], calibration: [],
  timeline: [],
};

// The defaults depend on the data. Holding on to them keeps the view from changing under the reader.
let lastChoice = {};

function choose(model, choice) {
  const held = lastChoice.model === model.name ? lastChoice : {};
  const named = (list, name) => list.find(item => item.name === name);
  const version = named(model.versions, choice.version) || model.versions.find(isDropped) ||
    named(model.versions, held.version) || defaultVersion(model) || NO_VERSION;
  const frame = named(version.windows, choice.window) || named(version.windows, held.window) ||
    defaultWindow(version) || NO_WINDOW;
  lastChoice = frame.figures.window_examples ? {model: model.name, version: version.name, window: frame.name} : {};
  return {version, frame: {...NO_WINDOW, ...frame}};
}

function renderTabs({model, version, frame}) {
  const here = {model: model.name, version: version.name, window: frame.name};
  const tab = (label, change, current, tone) =>
    el('a', {href: linkTo({...here, ...change}), 'aria-current': current && 'true', class: tone}, label);
  fill('versions', model.versions.some(each => each.name) && model.versions.map(each =>
    tab(versionLabel(each.name) + (isDropped(each) ? ' ▾' : ''), {version: each.name}, each === version,
      isDropped(each) && 'bad')));
  fill('windows', version.windows.map(({name}) =>
    tab(/^\d+$/.test(name) ? `last ${name}` : name, {window: name}, name === frame.name)));
}

function renderHeadline({model, version, frame: {figures}}) {
  const macro = isBinary(model) ? '' : 'macro average';
  const beside = (label, key, format) => known(figures[key]) ? `${label} ${format(figures[key])}` : '';
  const tiles = [
    ['recall', 'Recall', percent, macro, isDropped(version) && 'bad'],
    ['precision', 'Precision', percent, macro],
    ['f1', 'F1', decimal, beside('MCC', 'mcc', decimal)],
    ['accuracy', 'Accuracy', percent],
    ['roc_auc', 'ROC AUC', decimal, macro],
    ['log_loss', 'Log loss', decimal, beside('Brier', 'brier_score', decimal)],
  ];
  // Recall and precision keep their place when undefined: their absence is news.
  const shown = tiles.filter(([key]) => known(figures[key]) || key === 'recall' || key === 'precision');
  fill('headline', figures.window_examples && shown.map(([key, label, format, detail, tone]) =>
    el('div', 'card', stat(key, label, format(figures[key]), interval(figures, key, format) || detail, tone))));
}

function renderFindings({model}) {
  show('findings', model.findings.length);
  fill('findings', el('h2', '', 'These figures may mislead'), model.findings.map(({message}) =>
    el('p', '', message.split('`').map((part, index) => index % 2 ? el('code', '', part) : part))));
}

function summary({model, frame: {figures}}) {
  return [
    isBinary(model) ? `Positive class ${model.positive}` : `${count(model.classes.length)} classes`,
    isBinary(model) && known(model.threshold) && `threshold ${significant(model.threshold)}`,
    exampleCount(figures.window_examples),
    known(figures.majority_accuracy) && `commonest class ${percent(figures.majority_accuracy)}`,
    '95% intervals',
  ].filter(part => part).join(' · ');
}

function renderModel(report, model, choice) {
  const view = {report, model, ...choose(model, choice)};
  fill('model-name', model.name);
  fill('model-summary', summary(view));
  show('model-notice', !view.frame.figures.window_examples);
  fill('model-notice', model.versions.length
    ? 'No labelled examples in this window. A prediction counts once its outcome has arrived and it has settled.'
    : 'No predictions are held for this model. Outcomes count once a prediction with the same id arrives.');
  for (const panel of [renderTabs, renderFindings, renderDrops, renderHeadline, renderTimeline, renderConfusion,
    renderThreshold, renderSegments, renderCalibration, renderEstimates, renderPaired, renderCosts, renderClasses,
    renderMissed, renderJoin]) panel(view);
}
