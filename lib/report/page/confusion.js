'use strict';
/* global el, fill, show, table, ratio, percent, count */
/* exported renderConfusion */

// Beyond this the API sends only the largest cells, and a grid would pass the missing ones off as zeros.
const MAX_GRID_CLASSES = 20;
const MAX_LISTED_CELLS = 30;

function heatMap(classes, cells) {
  const key = (actual, predicted) => JSON.stringify([actual, predicted]);
  const weights = new Map(cells.map(cell => [key(cell.actual, cell.predicted), cell.weight]));
  const dense = classes.length > 4;
  const row = actual => {
    const values = classes.map(predicted => weights.get(key(actual, predicted)) || 0);
    const total = values.reduce((sum, value) => sum + value, 0);
    return el('tr', '', el('th', {scope: 'row', title: actual}, actual), classes.map((predicted, index) => {
      // Shading by row keeps a rare class as readable as a common one; the root makes small error rates visible.
      const share = ratio(values[index], total);
      const shade = el('i', '');
      shade.style.opacity = (0.55 * Math.sqrt(share || 0)).toFixed(2);
      return el('td', {class: actual === predicted && 'right', title: `${actual} as ${predicted}: ${percent(share)}`},
        shade, el('div', '', el('b', '', count(values[index]))), !dense && el('div', 'note', percent(share)));
    }));
  };
  const heading = name => {
    const cell = el('th', {scope: 'col', title: name}, name);
    cell.style.width = `${90 / classes.length}%`;
    return cell;
  };
  return el('table', dense ? 'heat dense' : 'heat',
    el('thead', '', el('tr', '', el('th', ''), classes.map(heading))),
    el('tbody', '', classes.map(row)));
}

function commonestMistakes(cells) {
  return table([
    ['Actual', cell => cell.actual, 'text'],
    ['Predicted', cell => cell.predicted, 'text'],
    ['Cases', cell => count(cell.weight)],
  ], cells.filter(cell => cell.actual !== cell.predicted && cell.weight > 0)
    .sort((a, b) => b.weight - a.weight).slice(0, MAX_LISTED_CELLS));
}

function renderConfusion({model, frame}) {
  if (!show('confusion-card', frame.confusion.some(cell => cell.weight > 0))) return;
  const grid = model.classes.length <= MAX_GRID_CLASSES;
  fill('confusion-note', grid ? 'Rows are the truth, columns the decision' : 'The commonest mistakes');
  fill('confusion', grid ? heatMap(model.classes, frame.confusion) : commonestMistakes(frame.confusion));
}
