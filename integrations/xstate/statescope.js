// Shows XState 5 actors in Statescope. It needs the files in statescope/. MIT OR Apache-2.0.
//
//     const scope = statescope();   // to `statescope listen`
//     createActor(machine, { inspect: scope.inspect }).start();
//
// It only listens: no guard is called or wrapped, and no machine is changed.
import { declaration, leavesOf } from './statescope/chart.js';
import { Emitter } from './statescope/emitter.js';
import { eventStep, eventlessStep } from './statescope/steps.js';
import { plain } from './statescope/values.js';

/**
 * @param {object} [options]
 * @param {string} [options.url] The listener's address, with `?token=` if it asks for one.
 * @param {typeof WebSocket} [options.WebSocket] For Node before 22, that of the `ws` package.
 * @param {(line: string) => void} [options.write] Takes each line, in place of a listener.
 */
export function statescope(options = {}) {
  const emitter = new Emitter(options);
  // By actor: its names in the trace, its last snapshot, and who sent the events that it has yet to take.
  const traces = new WeakMap();
  const chartNames = new WeakMap();
  let frame = 0;
  let countsFrames = true;

  const isMachine = (actor) => actor?.logic?.root !== undefined;
  // An actor without an id of its own has its session's, such as `x:3`.
  const nameOf = (actor) => (actor.id === actor.sessionId ? (actor.logic.id ?? actor.id) : actor.id);

  function traceOf(actor) {
    if (!traces.has(actor)) {
      const { config, root, id } = actor.logic;
      if (!chartNames.has(config)) chartNames.set(config, emitter.declare(id, declaration(root)));
      const head = { machine: nameOf(actor), instance: actor.sessionId, chart: chartNames.get(config) };
      traces.set(actor, { head, senders: new WeakMap() });
    }
    return traces.get(actor);
  }

  function beginStep(trace) {
    if (countsFrames && !trace.isStepping) emitter.replace('frame', { frame: frame++, time: performance.now() / 1000 });
    trace.isStepping = true;
  }

  function advance(trace, snapshot, step) {
    const isFirst = !trace.snapshot;
    // The variables of a line take effect before its event, so those that result from it need their own.
    if (step || isFirst) emitter.report(trace.head, { ...step, active: leavesOf(snapshot) });
    if (isFirst || trace.snapshot.context !== snapshot.context) emitter.report(trace.head, { vars: plain(snapshot.context) });
    trace.snapshot = snapshot;
  }

  /** XState looks for an event only once it has found all `always` guards false. */
  function reportIdle(trace) {
    if (!trace.polls || trace.snapshot.status !== 'active') return;
    const { candidates } = eventlessStep(trace.snapshot, trace.event, []);
    if (candidates.length > 0) emitter.report(trace.head, { candidates });
  }

  function onMicrostep(trace, { event, snapshot, _transitions: selected }) {
    const isEventless = selected[0]?.eventType === '';
    if (trace.isStepping && !isEventless) reportIdle(trace);
    beginStep(trace);
    if (snapshot.status === 'stopped') {
      trace.polls = false;
      return emitter.destroy(trace.head);
    }
    let step;
    if (trace.snapshot && isEventless) step = eventlessStep(trace.snapshot, event, selected);
    if (trace.snapshot && !isEventless) step = { ...eventStep(trace.snapshot, event, selected), from: trace.senders.get(event) };
    trace.polls = !isEventless || snapshot !== trace.snapshot;
    trace.event = event;
    advance(trace, snapshot, step);
  }

  function onSnapshot(trace, { actorRef, event, snapshot }) {
    if (snapshot.status === 'error') emitter.push({ note: `${trace.head.machine} failed: ${snapshot.error?.message ?? snapshot.error}` });
    if (!trace.snapshot && snapshot._nodes) {
      beginStep(trace);
      advance(trace, snapshot);
      // A restored actor has tried no rule yet.
      Object.assign(trace, { event, polls: !actorRef.options.snapshot && !actorRef._parent?.options.snapshot });
    }
    if (trace.isStepping) reportIdle(trace);
    trace.isStepping = false;
  }

  const report = (actor, line) => emitter.report(traceOf(actor).head, line);
  return {
    /** For `createActor`'s option of that name. It also covers the actor's children. */
    inspect(message) {
      if (emitter.isClosed || !isMachine(message.actorRef)) return;
      try {
        const trace = traceOf(message.actorRef);
        const { type, sourceRef, event } = message;
        if (type === '@xstate.event' && isMachine(sourceRef) && sourceRef !== message.actorRef) trace.senders.set(event, nameOf(sourceRef));
        if (type === '@xstate.microstep') onMicrostep(trace, message);
        if (type === '@xstate.snapshot') onSnapshot(trace, message);
      } catch (error) {
        // XState would stop the actor for it.
        console.error('statescope: recording has stopped:', error);
        emitter.push({ dropped: 0 });
        emitter.close();
      }
    },
    /** Begins a frame with the game's own number and time. Without it, each event that an actor takes is a frame. */
    frame(number, seconds) {
      countsFrames = false;
      emitter.replace('frame', { frame: number, time: seconds });
    },
    /** For the World view. A point is `[x, y]`, `[x, y, z]`, or an object with those keys. */
    position: (actor, point) => report(actor, { position: plain(point) }),
    facing: (actor, direction) => report(actor, { facing: plain(direction) }),
    /** Shows a shape in this frame, such as `{ circle: 5 }`. */
    draw: (actor, shape) => report(actor, { shapes: plain(shape) }),
    /** The level's walls: a list of lines, each a list of points. */
    outline: (lines, up = 'y') => emitter.replace('outline', { outline: lines, up }),
    /** Delivers what is left, for a second at most, and lets Node exit. It resolves to whether all was sent. */
    close: () => emitter.close(),
  };
}
