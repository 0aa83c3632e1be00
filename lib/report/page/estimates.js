'use strict';
/* global fill, show, note, facts, withInterval, known, percent, decimal, points, signed, count, significant,
   versionLabel */
/* exported renderEstimates, renderPaired, renderCosts */

// Coloured only where the whole interval is on one side of zero.
function differenceRow(figures, label, key, format, higherIsBetter) {
  const rose = figures[key + '_lower'] > 0;
  const fell = figures[key + '_upper'] < 0;
  const tone = (rose || fell) && (rose === higherIsBetter ? 'good' : 'bad');
  return known(figures[key]) && [label, withInterval(figures, key, format), tone];
}

// The customary reading of the population stability index.
function psiRow(psi) {
  const [word, tone] = psi >= 0.25 ? ['large', 'bad'] : psi >= 0.1 ? ['moderate', 'warn'] : ['small', ''];
  return known(psi) && ['Score drift (PSI)', `${decimal(psi)}, ${word}`, tone];
}

function renderEstimates({model, version: {reference}, frame: {figures}}) {
  if (!show('estimates-card', model.versions.length)) return;
  const rows = [
    ['Recall', 'estimated_recall', percent],
    ['Precision', 'estimated_precision', percent],
    ['F1', 'estimated_f1', decimal],
    ['Accuracy', 'estimated_accuracy', percent],
    ['ROC AUC', 'estimated_roc_auc', decimal],
  ].filter(([, key]) => known(figures[key])).map(([label, key, format]) => [label, withInterval(figures, key, format)]);
  const source = reference.source === 'file' ? 'the reference file' : 'a learned reference';
  fill('estimates',
    note(rows.length ? `Estimated from scores alone, against ${source}`
      : `No estimate. ${reference.reason || 'This window holds no scored predictions.'}`),
    facts([...rows, differenceRow(figures, 'Recall change', 'estimated_recall_change', points, true),
      psiRow(figures.score_psi)]));
}

function renderPaired({version, frame: {paired}}) {
  if (!show('paired-card', paired)) return;
  const {figures} = paired;
  fill('paired',
    note(`${versionLabel(version.name)} minus ${versionLabel(paired.against)}, on the ids that both scored`),
    facts([
      differenceRow(figures, 'Recall', 'recall_difference', points, true),
      differenceRow(figures, 'Precision', 'precision_difference', points, true),
      differenceRow(figures, 'Log loss', 'log_loss_difference', signed, false),
      ['Decisions that differ', percent(figures.disagreement)],
      ['Examples', count(figures.examples)],
    ]));
}

function renderCosts({frame: {figures}}) {
  if (!show('costs-card', known(figures.cost_per_example))) return;
  const row = (label, value) => known(value) && [label, significant(value)];
  fill('costs', note('From the cost set for each confusion cell'), facts([
    row('Cost per example', figures.cost_per_example),
    row('Cheapest threshold', figures.cheapest_threshold),
    row('Cost at that threshold', figures.cheapest_cost_per_example),
  ]));
}
