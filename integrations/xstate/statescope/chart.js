// XState's state nodes and transitions, as Statescope's paths and rules.
import { guardText } from './guards.js';
import { memoize } from './memoize.js';

/** The leading slash tells `Move` from a child of the same name. */
export const pathOf = memoize((node) => `/${node.path.map((key) => key.replaceAll('/', '|')).join('/')}`);

export const childrenOf = memoize((node) => Object.values(node.states).filter((child) => child.type !== 'history'));

export const isWithin = (node, outer) => node === outer || (node.parent !== undefined && isWithin(node.parent, outer));

export function leavesOf(snapshot) {
  const leaves = snapshot._nodes.filter((node) => childrenOf(node).length === 0);
  return leaves.sort((a, b) => a.order - b.order).map(pathOf);
}

export const ruleOf = memoize((transition) => {
  const { source, guard, reenter } = transition;
  let target = transition.target?.[0];
  if (target?.type === 'history') target = target.parent;
  // To Statescope, a rule that leads to its own source leaves it.
  if (target === source && !reenter) target = undefined;
  return { source: pathOf(source), target: target && pathOf(target), guard: guard && guardText(guard) };
});

export function declaration(root) {
  const chart = { states: [], parallel: [], initial: [], rules: [] };
  (function add(node) {
    if (node.parent) chart.states.push(pathOf(node));
    if (node.type === 'parallel') chart.parallel.push(pathOf(node));
    if (node.type === 'compound') chart.initial.push(...node.initial.target.filter((start) => start.type !== 'history').map(pathOf));
    for (const transition of [...[...node.transitions.values()].flat(), ...(node.always ?? [])]) {
      // A rule with a wildcard is shown under each event that tries it.
      if (!transition.eventType.endsWith('*')) chart.rules.push({ ...ruleOf(transition), event: transition.eventType });
    }
    childrenOf(node).forEach(add);
  })(root);
  return chart;
}
