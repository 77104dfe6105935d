// The XState adapter against the real XState. It is run beside a copy of integrations/xstate.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { WebSocket, WebSocketServer } from 'ws';
import { and, assign, createActor, createMachine, not, raise, sendParent, setup } from 'xstate';
import { statescope } from './statescope.js';

function record(machine) {
  const lines = [];
  const scope = statescope({ write: (line) => lines.push(JSON.parse(line)) });
  return { lines, scope, actor: createActor(machine, { inspect: scope.inspect }).start() };
}

/** Guards answer at random and log it, and each transition logs that it ran. */
function randomMachine(seed, log) {
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const nodes = [];
  const grow = (depth) => {
    const node = { id: `n${nodes.length}` };
    nodes.push(node);
    if (depth > 0 && (depth === 3 || below(3) > 0)) {
      node.states = Object.fromEntries(['a', 'b', 'c'].slice(below(2)).map((key) => [key, grow(depth - 1)]));
      Object.assign(node, below(3) === 0 ? { type: 'parallel' } : { initial: 'b' });
    }
    return node;
  };
  const root = grow(3);
  const guards = {};
  const rule = (odds, mayRaise) => {
    const name = `g${Object.keys(guards).length}`;
    guards[name] = () => {
      const holds = below(odds) === 0;
      log.push({ name, holds });
      return holds;
    };
    const target = below(5) > 0 ? `#${nodes[1 + below(nodes.length - 1)].id}` : undefined;
    const actions = [() => log.push({ name, ran: true }), ...(mayRaise && below(4) === 0 ? [raise({ type: 'y' })] : [])];
    return { guard: name, target, reenter: below(4) === 0, actions };
  };
  for (const node of nodes) {
    node.on = Object.fromEntries(['x.1', 'x.*', 'y', '*'].filter(() => below(3) === 0).map((name) => [name, [rule(2, name[0] === 'x'), rule(3)]]));
    if (below(4) === 0) node.always = [rule(12), rule(12)];
  }
  return setup({ guards }).createMachine(root);
}

test('verdicts are those of the real guards, on 500 random machines', () => {
  const totals = { refused: 0, won: 0, lost: 0 };
  for (let seed = 1; seed <= 500; seed++) {
    const log = [];
    const { lines, actor } = record(randomMachine(seed * 7919, log));
    for (let step = 0; step < 12; step++) {
      const [logged, written] = [log.length, lines.length];
      actor.send({ type: ['x.1', 'x', 'y', 'z'][step % 4] });
      const did = log.slice(logged);
      const said = lines.slice(written).flatMap(({ event, candidates = [] }) => candidates.map((one) => ({ ...one, event })));
      const names = (list) => list.map((one) => one.name ?? one.guard).sort();
      const where = `machine ${seed}, step ${step}`;
      assert.deepEqual(names(said.filter((one) => one.holds && !one.reason)), names(did.filter((one) => one.ran)), where);
      for (const { guard, holds, event } of said) {
        const count = (list) => list.filter((one) => (one.name ?? one.guard) === guard && one.holds === holds).length;
        // Not every call of an `always` guard can be told.
        assert.ok(event ? count(said) === count(did) : count(said) <= count(did), `${where}: ${guard}`);
      }
      for (const { holds, reason } of said) totals[reason ? 'lost' : holds ? 'won' : 'refused']++;
      const leaves = lines.findLast((line) => line.active).active;
      assert.ok(leaves.every((path) => actor.getSnapshot().matches(path.slice(1).replaceAll('/', '.'))), where);
    }
    if (seed <= 10) writeFileSync(`random${seed}.jsonl`, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  }
  assert.ok(Object.values(totals).every((count) => count > 100), JSON.stringify(totals));
});

test('a guard shows the values that it names, and no getter is called', () => {
  const context = { stats: { hp: 3 }, big: 10n, get trap() { throw new Error('called'); } };
  context.stats.owner = context.stats;
  const { lines, actor } = record(
    setup({ guards: { isHurt: ({ context: c }) => c.stats.hp < 5 } }).createMachine({
      context: { stats: context.stats, inner: context },
      on: { Hit: { guard: and([not('isHurt'), ({ event }) => event.amount >= 2]), actions: [] } },
    }),
  );
  actor.send({ type: 'Hit', amount: 1 });
  const [{ guard, values }] = lines.findLast((line) => line.event).candidates;
  assert.equal(guard, '!isHurt && (event.amount >= 2)');
  assert.deepEqual(values, [{ name: 'stats.hp', value: 3 }, { name: 'event.amount', value: 1, op: '>=', threshold: 2 }]);
  assert.equal(lines.find((line) => line.vars).vars.inner.big, '10');
});

test('a state may have a child of its own name', () => {
  const Move = { initial: 'Move', states: { Move: {} }, on: { Stop: 'Idle' } };
  const { lines, actor } = record(createMachine({ initial: 'Move', states: { Move, Idle: {} } }));
  actor.send({ type: 'Stop' });
  assert.deepEqual(lines.findLast((line) => line.event).route, ['/Move/Move', '/Move']);
  writeFileSync('namesakes.jsonl', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
});

test("a child's event names its sender, and a stopped child is gone", () => {
  const child = createMachine({ id: 'minion', on: { Die: { actions: sendParent({ type: 'Died' }) } } });
  const { lines, actor } = record(
    createMachine({ id: 'boss', initial: 'Wait', states: { Wait: { invoke: { id: 'imp', src: child }, on: { Died: 'Rage' } }, Rage: {} } }),
  );
  actor.getSnapshot().children.imp.send({ type: 'Die' });
  const events = lines.filter((line) => line.event).map(({ machine, event, from }) => [machine, event, from]);
  assert.deepEqual(events, [['imp', 'Die', undefined], ['boss', 'Died', 'imp']]);
  assert.deepEqual(lines.filter((line) => line.destroyed).map((line) => line.machine), ['imp']);
});

test("the game's frames, places and shapes are written", () => {
  const { lines, scope, actor } = record(createMachine({ initial: 'A', states: { A: { on: { Go: 'B' } }, B: {} } }));
  const written = lines.length;
  scope.frame(7, 0.5);
  scope.outline([[[0, 0], [1, 1]]], '-y');
  scope.position(actor, { x: 1, y: 2 });
  scope.facing(actor, [0, 1]);
  scope.draw(actor, { circle: 2 });
  actor.send({ type: 'Go' });
  const rest = lines.slice(written).map(({ machine, instance, chart, ...line }) => line.event ?? line);
  const outline = { outline: [[[0, 0], [1, 1]]], up: '-y' };
  assert.deepEqual(rest, [{ frame: 7, time: 0.5 }, outline, { position: { x: 1, y: 2 } }, { facing: [0, 1] }, { shapes: { circle: 2 } }, 'Go']);
});

test('a listener that comes back gets a gap, the chart and the machine', { timeout: 60_000 }, async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const scope = statescope({ url: `ws://127.0.0.1:${server.address().port}`, WebSocket });
  const machine = createMachine({ id: 'm', context: { n: 0 }, initial: 'A', states: { A: { on: { Go: 'B' } }, B: { entry: assign({ n: 1 }) } } });
  createActor(machine, { inspect: scope.inspect }).start().send({ type: 'Go' });
  const [first] = await once(server, 'connection');
  await once(first, 'message');
  first.terminate();
  const [second] = await once(server, 'connection');
  const lines = [];
  await new Promise((resolve) => second.on('message', (line) => lines.push(JSON.parse(line)) === 5 && resolve()));
  await scope.close();
  server.close();
  assert.deepEqual(lines.map((line) => Object.keys(line)[0]), ['run', 'dropped', 'frame', 'chart', 'machine']);
  assert.deepEqual([lines[4].active, lines[4].vars], [['/B'], { n: 1 }]);
});
