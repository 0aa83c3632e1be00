'use strict';
/* global byId, fill, show, moment, readHash, linkTo, fetchReport, renderEmpty, renderUnknown, renderOverview,
   renderModel, renderPipeline, watchThreshold */

const POLL_MS = 3000;

const app = {
  embedded: null,  // a replay's whole report; with it the page makes no requests
  shown: null,     // {report, model}, where a null model means the overview
  turn: 0,         // tells a late answer from the one for the current address
  timer: 0,
};

async function load(model) {
  return app.embedded || fetchReport(model);
}

async function loadChoice(choice) {
  const report = await load(choice.model);
  if (choice.model !== null || choice.all || report.models.length !== 1) return {report, model: choice.model};
  const only = report.models[0].name;
  return {report: await load(only), model: only};
}

function render() {
  if (!app.shown) return;
  const {report, model: name} = app.shown;
  const choice = readHash();
  const model = report.models.find(candidate => candidate.name === name);
  const overview = name === null && report.models.length > 0;
  document.title = model ? `${model.name} · recalld` : 'recalld';
  show('all-models', choice.model !== null);
  show('model', model);
  show('overview', overview);
  show('empty', !model && !overview);
  if (model) renderModel(report, model, choice);
  else if (overview) renderOverview(report);
  else if (name === null) renderEmpty(report);
  else renderUnknown(name);
  renderPipeline(report);
}

function setConnection(text, tone) {
  fill('connection', text);
  byId('connection').className = `pill ${tone}`;
  document.body.classList.toggle('stale', show('unreachable', tone === 'bad'));
}

function reportFailure(error) {
  setConnection('Unreachable', 'bad');
  fill('unreachable',
    error.status ? `recalld is unreachable: the answer was HTTP ${error.status}. ` : 'recalld is unreachable. ',
    app.shown && `These figures are from ${moment(app.shown.report.now)}. `, 'Trying again.');
}

function accept(loaded) {
  if (app.shown && app.shown.model !== loaded.model) scrollTo(0, 0);
  app.shown = loaded;
  if (app.embedded) setConnection('Replay', '');
  else if (loaded.report.problems.length) setConnection('Incomplete', 'warn');
  else setConnection(loaded.report.mode === 'demo' ? 'Live demo' : 'Live', 'good');
  render();
}

function refresh() {
  clearTimeout(app.timer);
  const turn = ++app.turn;
  const ifCurrent = handle => result => {
    if (turn !== app.turn) return;
    if (!app.embedded) app.timer = setTimeout(refresh, POLL_MS);
    handle(result);
  };
  loadChoice(readHash()).then(ifCurrent(accept), ifCurrent(reportFailure));
}

document.addEventListener('DOMContentLoaded', () => {
  app.embedded = JSON.parse(byId('report').textContent);
  addEventListener('hashchange', () => {
    // Every version and window of the model is at hand already, even while the daemon is away.
    if (app.shown && app.shown.model === readHash().model) render();
    refresh();
  });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', render);
  byId('filter').addEventListener('input', render);
  // A lone model gives way to the overview when a second one appears, but not once someone is working with it.
  byId('curves').addEventListener('change', () => {
    if (readHash().model === null) location.hash = linkTo({model: app.shown.model});
  });
  watchThreshold();
  refresh();
});
