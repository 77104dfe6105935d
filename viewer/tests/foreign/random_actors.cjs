// Runs seeded random machines in XState. For each seed it prints one line: what the inspector sent, and what really
// happened in each step of each actor.
const { createActor, setup, assign, raise, log, sendTo, sendParent, SimulatedClock } = require('xstate');
const { createInspector } = require('@statelyai/inspect');

const EXTERNAL = ['A', 'B', 'C', 'D.x'];
const RAISED = ['R', 'S'];

function generator(seed) {
  let state = seed * 2654435761 + 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (Math.imul(state ^ (state >>> 15), 2246822519) >>> 0) / 2 ** 32;
  };
}

// `note(session, kind, text)` is told each guard's result, and each exit, transition and entry.
function randomMachine(name, random, note, isChild) {
  const chance = (share) => random() < share;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const noting = (kind, text) => log(({ context }) => note(context.session, kind, text));
  const [nodes, targets, guards, actors] = [[], [], {}, {}];
  const mayRaise = chance(0.6);

  function tree(key, depth, mayBeFinal) {
    const config = { id: key, entry: [noting('entered', key)], exit: [noting('exited', key)] };
    nodes.push(config);
    if (depth > 0) targets.push(key);
    if (depth === 0 || (depth < 3 && chance(0.55 / depth))) {
      const isParallel = chance(0.3);
      config.states = {};
      // Random letters, so that the sorted order differs from the declared one.
      for (let index = 0, count = 2 + Math.floor(random() * 2); index < count; index++) {
        const child = `${pick([...'pqrs'])}${nodes.length}`;
        config.states[child] = tree(child, depth + 1, !isParallel && index > 0 && (depth > 0 || isChild));
      }
      if (isParallel) config.type = 'parallel';
      else config.initial = Object.keys(config.states)[0];
      if (depth > 0 && chance(0.35)) {
        config.states[`h${key}`] = { id: `h${key}`, type: 'history', history: pick(['shallow', 'deep']) };
        targets.push(`h${key}`);
      }
    } else if (mayBeFinal && chance(0.25)) {
      config.type = 'final';
    }
    return config;
  }

  function transitions(source, trigger, { alwaysGuarded = false, extra = [] } = {}) {
    const list = [];
    do {
      const transition = { actions: [...extra] };
      let rule = `${source} ${trigger}`;
      if (alwaysGuarded || chance(0.55)) {
        transition.guard = `g${Object.keys(guards).length}`;
        const key = (rule += ` ${transition.guard}`);
        guards[transition.guard] = ({ context }) => {
          if (chance(0.003)) throw new Error('a broken guard');
          const holds = chance(trigger === 'always' ? 0.3 : 0.5);
          note(context.session, holds ? 'passed' : 'refused', key);
          return holds;
        };
      }
      transition.actions.push(noting('ran', rule));
      if (chance(0.85)) transition.target = `#${pick(targets)}`;
      if (transition.target && source !== name && chance(0.2)) transition.reenter = true;
      if (chance(0.2)) transition.actions.push(assign({ count: ({ context }) => context.count + 1 }));
      if (mayRaise && chance(0.15)) transition.actions.push(pick([raise({ type: pick(RAISED) }), 'named']));
      list.push(transition);
    } while (list.at(-1).guard && chance(0.4));
    return list;
  }

  const root = tree(name, 0, false);
  for (const config of nodes.filter(({ type }) => type !== 'final')) {
    const { id } = config;
    const on = {};
    if (!isChild && chance(0.12)) {
      const child = `child_of_${id}`;
      actors[child] = randomMachine(child, random, note, true);
      const guarded = (kind) => transitions(id, `xstate.${kind}.actor.${child}`, { alwaysGuarded: true });
      config.invoke = { id: child, src: child, onDone: guarded('done'), onError: guarded('error') };
      on.C = { actions: [noting('ran', `${id} C`), sendTo(child, { type: pick(EXTERNAL) })] };
    }
    for (const event of [...EXTERNAL, ...RAISED, 'D.*', '*']) {
      if (event in on || !chance(event.endsWith('*') ? 0.05 : 0.25)) continue;
      const extra = isChild && event === 'A' ? [sendParent({ type: 'B' })] : [];
      on[event] = chance(event.endsWith('*') ? 0.4 : 0.1) ? undefined : transitions(id, event, { extra });
    }
    if (Object.keys(on).length > 0) config.on = on;
    if (id !== name && chance(0.15)) config.always = transitions(id, 'always', { alwaysGuarded: chance(0.85) });
    if (chance(0.1)) config.after = { 100: transitions(id, 'after') };
    if (id !== name && config.states && chance(0.5)) config.onDone = transitions(id, `xstate.done.state.${id}`);
    if (mayRaise && chance(0.08)) config.entry.push(raise({ type: pick(RAISED) }));
  }
  const context = ({ self }) => ({ session: self.sessionId, count: 0 });
  const actions = { named: raise({ type: 'R' }) };
  return setup({ guards, actors, actions }).createMachine({ ...root, context, options: { maxIterations: 40 } });
}

async function run(seed) {
  const random = generator(seed);
  const [capture, sessions, refs] = [[], {}, []];
  // XState can lose a state when history leads back into one that exits. Its own `value` is then wrong.
  let isLegal = true;
  const empty = () => ({ passed: [], refused: [], exited: [], ran: [], entered: [] });
  const session = (id) => (sessions[id] ??= { steps: [], microsteps: [], notes: empty(), crashed: false });
  const machine = randomMachine('m', random, (id, kind, text) => session(id).notes[kind].push(text), false);

  // The default limit cuts deep definitions.
  const options = seed % 4 === 0 ? {} : { serializationDepthLimit: 30 };
  const inspector = createInspector({ send: (message) => capture.push(JSON.stringify(message)) }, options);
  const inspect = (inspection) => {
    inspector.inspect.next(inspection);
    const own = session(inspection.actorRef.sessionId);
    if (inspection.type === '@xstate.actor') refs.push(inspection.actorRef);
    if (inspection.type === '@xstate.microstep') {
      const { _nodes, value, machine } = inspection.snapshot;
      const resolved = machine.resolveState({ value, context: {} })._nodes;
      isLegal &&= resolved.length === _nodes.length && _nodes.every((node) => resolved.includes(node));
      const takers = inspection._transitions.map(({ source }) => source.id);
      own.microsteps.push({ event: inspection.event.type, takers, ...own.notes });
      own.notes = empty();
    }
    if (inspection.type === '@xstate.snapshot') {
      const { _nodes, context } = inspection.snapshot;
      const microsteps = [...own.microsteps, { event: '', takers: [], ...own.notes }];
      own.steps.push({ event: inspection.event.type, active: _nodes.map(({ id }) => id), count: context.count, microsteps });
      [own.microsteps, own.notes] = [[], empty()];
    }
  };

  const clock = new SimulatedClock();
  const actor = createActor(machine, { inspect, clock, logger() {} });
  actor.subscribe({ error() {} });
  actor.start();
  for (let count = 0; count < 25 && actor.getSnapshot().status === 'active'; count++) {
    if (random() < 0.15) clock.increment(100);
    else actor.send({ type: EXTERNAL[Math.floor(random() * EXTERNAL.length)] });
  }
  for (const ref of refs) session(ref.sessionId).crashed = ref.getSnapshot().status === 'error';
  // The inspector sends from timers.
  await new Promise((resolve) => setTimeout(resolve, 0));
  console.log(JSON.stringify({ seed, capture, sessions, is_legal: isLegal }));
}

(async () => {
  for (let seed = 0; seed < Number(process.argv[2]); seed++) await run(seed);
})();
