// Prints a line for each seeded random chart: the chart, a script, and the frames that XState gives.
const { createActor, createMachine, raise } = require('xstate');

const EVENTS = ['E', 'F', 'G'];
const GUARDS = ['g', 'h'];

let seed;
function below(count) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * count);
}
const chance = (percent) => below(100) < percent;
const pick = (list) => list[below(list.length)];

function randomChart(timed) {
  const nodes = [];
  function state(depth, mayBeFinal) {
    const node = { id: `s${nodes.length}` };
    nodes.push(node);
    if (depth > 0 && (depth === 3 || chance(50))) {
      if (mayBeFinal && chance(15)) node.type = 'final';
      return node;
    }
    const parallel = chance(25);
    const children = Array.from({ length: 2 + below(2) }, () => state(depth + 1, !parallel));
    node.states = Object.fromEntries(children.map((child) => [child.id, child]));
    if (parallel) node.type = 'parallel';
    else node.initial = chance(10) ? { target: pick(children).id, actions: `init${node.id}` } : pick(children).id;
    if (depth > 0 && chance(25)) {
      const history = { id: `s${nodes.length}`, type: 'history', history: pick(['shallow', 'deep']) };
      if (!parallel && chance(30)) history.target = pick(children).id;
      nodes.push(history);
      node.states[history.id] = history;
    }
    return node;
  }
  const root = state(0, false);

  // Longer than any tick, as the timer of a state that was just entered waits for the next one.
  const delay = () => 100 + below(200);
  function action() {
    if (chance(70)) return `a${below(100)}`;
    const event = { type: pick(EVENTS) };
    return { type: 'xstate.raise', params: timed && chance(50) ? { event, delay: delay() } : { event } };
  }
  function rule(guardChance) {
    const made = {};
    if (chance(85)) made.target = `#${pick(nodes).id}`;
    if (chance(guardChance)) made.guard = pick(GUARDS);
    if (chance(15)) made.reenter = true;
    if (chance(40)) made.actions = [action()];
    return made;
  }
  for (const node of nodes.filter((node) => node.type !== 'history')) {
    if (chance(15)) node.entry = [action()];
    if (chance(10)) node.exit = [action()];
    if (node.type === 'final') continue;
    node.on = {};
    for (const event of EVENTS) if (chance(25)) node.on[event] = chance(20) ? [rule(100), rule(30)] : rule(30);
    if (chance(3)) node.on['*'] = rule(30);
    if (chance(7)) node.always = rule(90);
    if (timed && chance(30)) node.after = { [delay()]: rule(20) };
    if (node !== root && node.states && chance(40)) node.onDone = rule(20);
  }
  return root;
}

// The same chart as a config whose actions report what ran.
function instrument(node, log, isRoot) {
  const code = (action) =>
    action.type ? raise(action.params.event, { delay: action.params.delay }) : () => log(`!${action}`);
  const actions = (list) => [list ?? []].flat().map(code);
  const rules = (list) => [list].flat().map((rule) => ({ ...rule, actions: actions(rule.actions) }));
  const each = (object, map) => Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, map(value)]));
  const mark = (sign) => (isRoot ? [] : [() => log(sign + node.id)]);
  return {
    ...node,
    entry: [...mark('+'), ...actions(node.entry)],
    exit: [...mark('-'), ...actions(node.exit)],
    initial: node.initial?.target ? rules(node.initial)[0] : node.initial,
    on: each(node.on, rules),
    after: each(node.after, rules),
    always: node.always && rules(node.always),
    onDone: node.onDone && rules(node.onDone),
    states: each(node.states, (child) => instrument(child, log, false)),
  };
}

const paths = (value) =>
  typeof value === 'string'
    ? [value]
    : Object.entries(value).flatMap(([key, inner]) => {
        const rest = paths(inner);
        return rest.length ? rest.map((path) => `${key}/${path}`) : [key];
      });

function randomCase() {
  const timed = chance(50);
  const chart = randomChart(timed);
  const holds = { g: false, h: false };
  const timers = new Set();
  const [script, frames] = [[], []];
  let [steps, now] = [[], 0];

  const config = { ...instrument(chart, (step) => steps.push(step), true), options: { maxIterations: 100 } };
  const guards = Object.fromEntries(GUARDS.map((name) => [name, () => holds[name]]));
  const clock = {
    setTimeout(fire, delay) {
      const timer = { fire, due: now + delay };
      timers.add(timer);
      return timer;
    },
    clearTimeout: (timer) => timers.delete(timer),
  };
  const actor = createActor(createMachine(config, { guards }), { clock });
  actor.subscribe({ error() {} });
  actor.start();

  // Fails at two timers of the same instant, which are one step here and two in XState.
  function tick(length) {
    const end = now + length;
    for (;;) {
      const [first, second] = [...timers].filter((timer) => timer.due <= end).sort((a, b) => a.due - b.due);
      if (!first) break;
      if (first.due === second?.due) return false;
      timers.delete(first);
      now = first.due;
      first.fire();
    }
    now = end;
    return true;
  }

  const usedGuards = GUARDS.filter((name) => JSON.stringify(chart).includes(`"guard":"${name}"`));
  // A case ends before a loop, and before the machine is done, when XState exits its states.
  while (frames.length < 20 && actor.getSnapshot().status === 'active') {
    const inChartOrder = (path) => Number(path.split('/s').pop().replace('s', ''));
    frames.push({ active: paths(actor.getSnapshot().value).sort((a, b) => inChartOrder(a) - inChartOrder(b)), steps });
    steps = [];
    if (timed && chance(60)) {
      const length = 50 + below(50);
      script.push(`tick ${length}`);
      if (!tick(length)) break;
    } else {
      for (const name of usedGuards.filter(() => chance(30))) script.push(`set ${name} ${(holds[name] = !holds[name])}`);
      const type = pick(EVENTS);
      script.push(`dispatch ${type}`);
      actor.send({ type });
    }
  }
  // The last command has no frame.
  script.pop();
  return { chart: JSON.stringify(chart), script: script.join('\n'), frames };
}

for (let number = 1; number <= Number(process.argv[2]); number++) {
  seed = Math.imul(number, 2654435761);
  const made = randomCase();
  if (made.frames.length > 1) console.log(JSON.stringify(made));
}
