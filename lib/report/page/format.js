'use strict';
/* exported known, percent, decimal, count, significant, points, signed, interval, duration, moment, bytes, ratio,
   exampleCount */

// The API leaves an undefined figure out. Every formatter shows that as a dash, never as zero.
const known = value => Number.isFinite(value);
const orDash = format => value => known(value) ? format(value) : '–';
const ratio = (part, whole) => whole > 0 ? part / whole : undefined;

const WHOLE = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const FOUR_DIGITS = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 4});

// A rate that is nearly perfect gets more digits, so that it does not round to perfect.
const percent = orDash(value => {
  const fromEdge = Math.abs(Math.min(value, 1 - value));
  return (100 * value).toFixed(fromEdge > 1e-9 && fromEdge < 0.001 ? 3 : 1) + '%';
});
const decimal = orDash(value => value.toFixed(3));
const significant = orDash(value => FOUR_DIGITS.format(value));
const count = orDash(value => (value < 100 ? FOUR_DIGITS : WHOLE).format(value));
const exampleCount = (value = 0) => `${count(value)} ${value === 1 ? 'example' : 'examples'}`;

function withSign(value, digits) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : (value < 0 ? '−' : '+') + size;
}
const signed = orDash(value => withSign(value, 3));
const points = orDash(value => withSign(100 * value, 1) + ' pt');

function interval(figures, key, format) {
  const lower = figures[key + '_lower'];
  const upper = figures[key + '_upper'];
  return known(lower) && known(upper) ? `${format(lower)} to ${format(upper)}` : '';
}

const duration = orDash(seconds => {
  const unit = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size);
  if (unit) return `${Math.round(seconds / unit[0])} ${unit[1]}`;
  return `${Number(Math.max(0, seconds).toFixed(seconds < 10 ? 1 : 0))} s`;
});

const moment = orDash(seconds => {
  const date = new Date(1000 * seconds);
  if (date.toDateString() === new Date().toDateString()) return date.toLocaleTimeString([], {hourCycle: 'h23'});
  return date.toLocaleString([], {dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23'});
});

const bytes = orDash(size => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
});
