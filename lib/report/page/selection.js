'use strict';
/* exported readHash, linkTo, raisedTests, isDropped, versionLabel, defaultVersion, defaultWindow, isBinary */

const ENOUGH_EXAMPLES = 500;

function readHash() {
  const query = new URLSearchParams(location.hash.slice(1));
  return {
    model: query.get('model'),
    version: query.get('version'),
    window: query.get('window'),
    all: query.get('view') === 'all',
  };
}

const linkTo = choice => '#' + new URLSearchParams(choice);

const isBinary = model => typeof model.positive === 'string';
const raisedTests = version => version.drop_tests.filter(test => test.raised);
const isDropped = version => raisedTests(version).length > 0;
const versionLabel = name => name || 'unversioned';

// The oldest version is normally the live one, but one in trouble matters more.
const defaultVersion = model => model.versions.find(isDropped) || model.versions[0];

// The first window with enough examples for steady figures, or else the fullest.
function defaultWindow(version) {
  const size = frame => frame.figures.window_examples || 0;
  return version.windows.find(frame => size(frame) >= ENOUGH_EXAMPLES) ||
    version.windows.reduce((best, frame) => size(frame) > size(best) ? frame : best, version.windows[0]);
}
