'use strict';
/* global el, fill, note, apiUrl */
/* exported renderEmpty, renderUnknown */

const heading = (title, text) => el('div', 'heading', el('div', '', el('h1', '', title), note(text)));
const recipe = (title, text, lines) =>
  el('section', 'card', el('h2', '', title), note(text), el('pre', '', lines.join('\n')));

function curlRecipe() {
  return recipe('Over HTTP', 'If a token is set, add -H "Authorization: Bearer $TOKEN".', [
    `curl '${apiUrl('events').replace(/'/g, '%27')}' --data-binary '`,
    '{"model":"fraud","id":"tx-1","score":0.93}',
    '{"model":"fraud","id":"tx-1","actual":1}\'',
  ]);
}

function zmqRecipe(input) {
  const pull = input.kind === 'zmq_pull';
  // A producer cannot connect to a wildcard, nor bind to a host name.
  const address = pull
    ? input.address.replace(/^tcp:\/\/(0\.0\.0\.0|\*|\[::\]):/, `tcp://${location.hostname}:`)
    : input.address.replace(/^tcp:\/\/localhost:/, 'tcp://127.0.0.1:').replace(/^tcp:\/\/[a-z][^:]*:/i, 'tcp://*:');
  const text = pull ? 'With pyzmq.' : 'With pyzmq. If the input names topics, put one before the JSON.';
  return recipe('Over ZeroMQ', text, [
    pull ? 'import zmq' : 'import time, zmq',
    '',
    `with zmq.Context() as ctx, ctx.socket(zmq.${pull ? 'PUSH' : 'PUB'}) as out:`,
    `    out.${pull ? 'connect' : 'bind'}(${JSON.stringify(address)})`,
    ...(pull ? [] : ['    time.sleep(1)  # let recalld subscribe']),
    '    out.send_json({"model": "fraud", "id": "tx-2", "score": 0.08})',
    '    out.send_json({"model": "fraud", "id": "tx-2", "actual": 0})',
  ]);
}

function renderEmpty(report) {
  if (report.mode === 'replay') return fill('empty', heading('No data', 'The replay accepted no events.'));
  const input = kind => report.inputs.find(candidate => candidate.kind === kind);
  const zmq = input('zmq_pull') || input('zmq_sub');
  const kafka = input('kafka') || input('kafka_summaries');
  fill('empty',
    heading('No data yet', 'Send a prediction and, whenever it is known, its outcome. They are joined by id.'),
    el('div', 'row', curlRecipe(), zmq && zmqRecipe(zmq)),
    kafka && note(`Also reading from Kafka at ${kafka.address}.`),
    el('p', 'note', 'To look around first, run ', el('code', '', 'recalld demo'), '.'));
}

function renderUnknown(name) {
  fill('empty', heading('No such model', `recalld has no events for “${name}”.`));
}
