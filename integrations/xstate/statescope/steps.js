// XState tells which transitions a microstep selected. It tries them in a fixed order, so those before were refused.
import { childrenOf, isWithin, pathOf, ruleOf } from './chart.js';
import { readings } from './guards.js';
import { plain } from './values.js';

/** The line for an event that met `snapshot`. */
export function eventStep(snapshot, event, selected) {
  const [route, candidates] = [[], []];
  const winners = withoutConflicts(selected);
  (function offer(node) {
    const inside = childrenOf(node).filter((child) => snapshot._nodes.includes(child));
    if (inside.map(offer).includes(true)) return true;
    route.push(pathOf(node));
    const tried = upToSelected(transitionsFor(node, event.type), selected);
    candidates.push(...tried.map((transition) => candidate(transition, snapshot, event, selected, winners)));
    return selected.includes(tried.at(-1));
  })(snapshot.machine.root);
  const { type, ...data } = event;
  return { event: type, data: plain(data), route, candidates, status: selected.length > 0 ? 'consumed' : 'ignored' };
}

/** The line for a round of `always` transitions. */
export function eventlessStep(snapshot, event, selected) {
  const leaves = snapshot._nodes.filter((node) => childrenOf(node).length === 0);
  const isCertain = (node) => {
    if (selected.length === 0 || selected.some(({ source }) => source === node)) return true;
    // Of parallel states' transitions, XState tells only those that remain after their conflicts.
    return leaves.length === 1 && isWithin(node, selected[0].source);
  };
  const nodes = snapshot._nodes.filter(isCertain).sort((a, b) => b.order - a.order);
  const tried = nodes.flatMap((node) => upToSelected(node.always ?? [], selected));
  return { candidates: tried.map((transition) => candidate(transition, snapshot, event, selected, selected)) };
}

/** Each leaf tries its ancestors' `always` anew, so one state may have several selected. */
function upToSelected(transitions, selected) {
  const index = transitions.findLastIndex((transition) => selected.includes(transition));
  return index < 0 ? transitions : transitions.slice(0, index + 1);
}

/** Those for the event itself, and then those with wildcards, the longest first. */
function transitionsFor(node, type) {
  const matches = (name) => name === '*' || (name.endsWith('.*') && `${type}.`.startsWith(name.slice(0, -1)));
  const wildcards = [...node.transitions.keys()].filter((name) => name !== type && matches(name));
  return [type, ...wildcards.sort((a, b) => b.length - a.length)].flatMap((name) => node.transitions.get(name) ?? []);
}

function candidate(transition, snapshot, event, selected, winners) {
  const values = transition.guard ? readings(transition.guard, snapshot, event) : [];
  const holds = selected.includes(transition);
  const reason = holds && !winners.includes(transition) ? 'a rule of a parallel state leaves the same states' : undefined;
  return { ...ruleOf(transition), holds, reason, values: values.length > 0 ? values : undefined };
}

/** Of two that would leave the same state, the earlier wins, unless the later starts inside it. */
function withoutConflicts(selected) {
  let winners = [];
  for (const later of selected) {
    const rivals = winners.filter((earlier) => overlap(domainOf(earlier), domainOf(later)));
    const prevails = rivals.every(({ source }) => later.source !== source && isWithin(later.source, source));
    if (prevails) winners = [...winners.filter((earlier) => !rivals.includes(earlier)), later];
  }
  return winners;
}

const overlap = (one, other) => one && other && (isWithin(one, other) || isWithin(other, one));

/** The state whose active children a transition leaves, if it leaves any. */
function domainOf({ source, target, reenter }) {
  if (!target?.length) return undefined;
  if (!reenter && target.every((node) => isWithin(node, source))) return childrenOf(source).length > 0 ? source : undefined;
  let domain = source.parent ?? source;
  while (domain.parent && !target.every((node) => node !== domain && isWithin(node, domain))) domain = domain.parent;
  return domain;
}
