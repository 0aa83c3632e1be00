'use strict';
/* global interval */
/* exported byId, el, fill, show, note, stat, facts, table, withInterval, rangeBar */

const byId = id => document.getElementById(id);
const present = children => children.flat(Infinity).filter(child => child);

// Strings become text nodes, which is what keeps producers' names from being read as markup.
// `attributes` is an object, or a string for the class alone.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(typeof attributes === 'string' ? {class: attributes} : attributes)) {
    if (value) node.setAttribute(key, value);
  }
  node.append(...present(children));
  return node;
}

// Touches only what changed, so that a refresh does not take away focus, selected text or a click in progress.
function patch(parent, wanted) {
  wanted.forEach((next, index) => {
    const current = parent.childNodes[index];
    if (!current) parent.append(next);
    else if (current.isEqualNode(next)) return;
    else if (current.cloneNode().isEqualNode(next.cloneNode())) patch(current, [...next.childNodes]);
    else current.replaceWith(next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function fill(id, ...children) {
  patch(byId(id), [...el('div', '', children).childNodes]);
}

function show(id, visible) {
  byId(id).hidden = !visible;
  return Boolean(visible);
}

const note = text => el('p', 'note', text);

function stat(key, label, value, detail, tone) {
  return el('div', {'data-figure': key}, note(label), el('p', `value ${tone || ''}`, value), note(detail));
}

// Rows are [label, value, tone]; a falsy row is skipped.
function facts(rows) {
  return el('dl', 'facts', rows.filter(row => row).map(([label, value, tone]) =>
    el('div', '', el('dt', '', label), el('dd', tone || '', value))));
}

// Columns are [heading, cell(row), class]; a falsy column is skipped.
function table(columns, rows) {
  const used = columns.filter(column => column);
  const cell = (content, style) => el('td', {class: style, title: style === 'text' && content}, content);
  return el('table', 'list',
    el('thead', '', el('tr', '', used.map(([heading, , style]) => el('th', {class: style, scope: 'col'}, heading)))),
    el('tbody', '', rows.map(row => el('tr', '', used.map(([, content, style]) => cell(content(row), style))))));
}

function withInterval(figures, key, format) {
  const range = interval(figures, key, format);
  return [format(figures[key]), range && el('span', 'note', ` (${range})`)];
}

function rangeBar(share, tone) {
  const bar = el('i', '');
  bar.style.width = `${(100 * share).toFixed(1)}%`;
  return el('div', `range ${tone || ''}`, bar);
}
