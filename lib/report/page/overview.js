'use strict';
/* global byId, el, fill, note, stat, known, percent, decimal, count, interval, linkTo, isBinary, isDropped,
   raisedTests, versionLabel, defaultVersion, defaultWindow, dropHeadline, exampleCount */
/* exported renderOverview */

const MAX_MODEL_CARDS = 60;

const hasDrop = model => model.versions.some(isDropped);

function modelStatus(model) {
  if (hasDrop(model)) return el('span', 'pill bad', 'Recall drop');
  if (model.findings.length) return el('span', 'pill warn', 'In doubt');
  const watched = model.versions.some(version => version.drop_tests.some(test => known(test.baseline)));
  if (!watched) return el('span', 'pill', 'No baseline yet');
  return model.join.armed ? el('span', 'pill good', 'No drop') : el('span', 'pill', 'Not armed');
}

function modelFigures(model, version) {
  const frame = version && defaultWindow(version);
  if (!frame) return note('No predictions yet.');
  const {figures} = frame;
  const others = model.versions.length - 1;
  const dropped = isDropped(version);
  return [
    el('div', 'stats',
      stat('recall', isBinary(model) ? 'Recall' : 'Macro recall', percent(figures.recall),
        interval(figures, 'recall', percent).replace('% to ', '–'), dropped && 'bad'),
      stat('precision', 'Precision', percent(figures.precision)),
      known(figures.roc_auc) ? stat('roc_auc', 'ROC AUC', decimal(figures.roc_auc))
        : stat('accuracy', 'Accuracy', percent(figures.accuracy))),
    dropped && el('p', 'bad', dropHeadline(raisedTests(version)[0])),
    note([
      (version.name || others > 0) && versionLabel(version.name) + (others > 0 ? ` +${others}` : ''),
      `window ${frame.name}`,
      exampleCount(figures.window_examples),
    ].filter(part => part).join(' · ')),
  ];
}

function modelCard(model) {
  return el('a', {class: `card model-card ${hasDrop(model) ? 'dropped' : ''}`, href: linkTo({model: model.name})},
    el('header', '', el('h2', '', model.name), modelStatus(model)),
    modelFigures(model, defaultVersion(model)));
}

function renderOverview(report) {
  const wanted = byId('filter').value.trim().toLowerCase();
  const order = new Intl.Collator([], {numeric: true});
  const matches = report.models.filter(model => model.name.toLowerCase().includes(wanted))
    .sort((a, b) => hasDrop(b) - hasDrop(a) || order.compare(a.name, b.name));
  const dropped = report.models.filter(hasDrop).length;
  const doubted = report.models.filter(model => model.findings.length).length;
  fill('overview-summary', `${count(report.models.length)} monitored · `,
    dropped ? el('b', 'bad', `${count(dropped)} with a recall drop`) : 'no recall drops',
    doubted && ` · ${count(doubted)} in doubt`);
  fill('model-list', matches.slice(0, MAX_MODEL_CARDS).map(modelCard));
  fill('overview-more', !matches.length && 'No model matches.',
    matches.length > MAX_MODEL_CARDS && `Showing ${MAX_MODEL_CARDS} of ${count(matches.length)}. Filter for the rest.`);
}
