'use strict';
/* global Chart, byId, percent, known */
/* exported colour, line, marker, axis, shareAxis, drawChart */

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function line(label, data, tone, extra) {
  return {
    label, data, showLine: true, borderColor: colour(tone), backgroundColor: colour(tone), borderWidth: 2,
    pointRadius: 0, pointHitRadius: 8, borderJoinStyle: 'round', clip: 8, order: 1, ...extra,
  };
}

function marker(label, x, y, tone) {
  return line(label, known(x) && known(y) ? [{x, y}] : [], tone,
    {showLine: false, pointRadius: 6, pointHoverRadius: 7, borderColor: colour('card'), order: 0});
}

// `format` writes a value in a tooltip; `tick`, where that should be shorter, on the axis.
function axis(title, format, {tick = format, ticks, ...extra} = {}) {
  return {
    format,
    scale: {
      type: 'linear',
      title: {display: Boolean(title), text: title, color: colour('muted')},
      grid: {color: colour('line'), drawBorder: false, drawTicks: false},
      ticks: {color: colour('muted'), padding: 8, maxTicksLimit: 6, maxRotation: 0, callback: v => tick(v), ...ticks},
      ...extra,
    },
  };
}

function shareAxis(title, range = {min: 0, max: 1}) {
  return axis(title, percent, {tick: value => `${Number((100 * value).toFixed(2))}%`, ...range});
}

// Plain swatches: the stock ones copy a line's dashes and fill, which is illegible at this size.
function legendItems(chart) {
  return chart.data.datasets.map((dataset, datasetIndex) => ({
    datasetIndex, text: dataset.label, fontColor: colour('muted'), lineWidth: 0, borderRadius: 4,
    fillStyle: dataset.showLine ? dataset.borderColor : dataset.backgroundColor,
  })).filter(item => item.text && chart.data.datasets[item.datasetIndex].data.length);
}

// A dataset with no label is scenery: it has no legend entry and no tooltip.
function drawChart(id, datasets, x, y) {
  const describe = ({dataset, raw}) =>
    ` ${dataset.label}: ${y.format(raw.y)} at ${x.format(raw.x)}${raw.detail ? ` (${raw.detail})` : ''}`;
  const options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: {mode: 'nearest', intersect: false},
    scales: {x: x.scale, y: y.scale},
    plugins: {
      legend: {
        align: 'end',
        onClick: null,
        labels: {color: colour('muted'), boxWidth: 9, boxHeight: 9, generateLabels: legendItems},
      },
      tooltip: {filter: item => item.dataset.label, callbacks: {title: () => '', label: describe}},
    },
  };
  const chart = Chart.getChart(byId(id));
  if (chart) {
    chart.data.datasets = datasets;
    chart.options = options;
    chart.update();
  } else {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    new Chart(byId(id), {type: 'scatter', data: {datasets}, options});
  }
}
