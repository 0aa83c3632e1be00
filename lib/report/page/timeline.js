'use strict';
/* global fill, show, known, percent, count, moment, isBinary, colour, line, axis, shareAxis, drawChart */
/* exported renderTimeline */

const DAY = 86400;
const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY, 2 * DAY, 7 * DAY];

// Chart.js needs a date library for a time axis, so this is a linear one with ticks on round local times.
function timeAxis(min, max) {
  const step = TIME_STEPS.find(size => (max - min) / size <= 7) || DAY * Math.ceil((max - min) / DAY / 7);
  const zone = 60 * new Date(1000 * max).getTimezoneOffset();
  const style = step >= DAY ? {month: 'short', day: 'numeric', year: max - min > 300 * DAY ? 'numeric' : undefined}
    : {hour: '2-digit', minute: '2-digit', second: step < 60 ? '2-digit' : undefined, hourCycle: 'h23'};
  return axis('', moment, {
    min, max,
    ticks: {maxTicksLimit: 8, autoSkipPadding: 16},
    tick: seconds => new Date(1000 * seconds).toLocaleString([], style),
    afterBuildTicks: scale => {
      scale.ticks = [];
      for (let value = Math.ceil((min - zone) / step) * step + zone; value <= max; value += step) {
        scale.ticks.push({value});
      }
    },
  });
}

// The parts of the drops that lie within [min, max], as [from, to].
function dropSpans(drops, byTime, min, max) {
  return drops.map(drop => byTime ? [drop.start, drop.end] : [drop.start_position, drop.end_position])
    .filter(([from, to]) => known(from) && from <= max && (!known(to) || to >= min))
    .map(([from, to]) => [Math.max(from, min), known(to) ? Math.min(to, max) : max]);
}

function renderTimeline({model, version, frame}) {
  const steps = frame.timeline.filter(step => known(step.recall));
  if (!show('timeline-card', steps.length)) return;
  const byTime = steps.every(step => known(step.time));
  const at = step => byTime ? step.time : step.position;
  const margin = steps.length === 1 ? 1 : 0;
  const min = at(steps[0]) - margin;
  const max = at(steps[steps.length - 1]) + margin;
  const test = isBinary(model) && version.drop_tests[0];
  const baseline = test && known(test.baseline) ? test.baseline : undefined;
  const lowest = Math.min(known(baseline) ? baseline : 1, ...steps.map(step => step.lower).filter(known));
  const series = key => steps.map(step => ({x: at(step), y: step[key]}));
  const level = (from, to, y) => [{x: from, y}, {x: to, y}];
  const recall = steps.map(step => ({
    x: at(step),
    y: step.recall,
    detail: `${percent(step.lower)} to ${percent(step.upper)}, of ${count(step.positives)}`,
  }));

  fill('timeline-note', isBinary(model) ? `Share of ${model.positive} caught` : 'Share of right decisions, all classes',
    ', with its 95% interval');
  drawChart('timeline-chart', [
    line('', series('lower'), 'accent', {borderWidth: 0, pointHitRadius: 0}),
    line('', series('upper'), 'accent', {borderWidth: 0, fill: '-1', backgroundColor: colour('accent') + '2b'}),
    line('Recall', recall, 'accent', {pointRadius: steps.length < 12 ? 3 : 0}),
    line('Baseline', known(baseline) ? level(min, max, baseline) : [], 'muted', {borderDash: [5, 4], borderWidth: 1.5}),
    ...dropSpans(version.drops, byTime, min, max).map(([from, to], index) =>
      line(index ? '' : 'Drop', level(from, to, 1), 'bad', {fill: 'start', backgroundColor: colour('bad') + '1f'})),
  ],
  byTime ? timeAxis(min, max) : axis('Prediction number', count, {min, max, ticks: {precision: 0}}),
  shareAxis('', {min: Math.max(0, Math.floor(10 * lowest - 0.1) / 10), max: 1}));
}
