// A guard's text, and the values that its source names. Calling it again to find them could change the game.
import { and, not, or } from 'xstate';
import { memoize } from './memoize.js';
import { plain } from './values.js';

const SIGNS = new Map([[and([]).check, ' && '], [or([]).check, ' || '], [not('').check, '!']]);
const LONGEST_TEXT = 80;
const NAME = String.raw`[A-Za-z_$][\w$]*`;
const COMPARISON = /^([\w$.?]+) *(<=?|>=?|[=!]==?) *(-?\d*\.?\d+)$/;

/** The expression of an arrow function, on one line. */
function expressionOf(code) {
  return String(code).match(/^[^=]*=>\s*([^{\s].*)$/s)?.[1].replace(/\s+/g, ' ');
}

export function guardText(guard) {
  if (typeof guard === 'string') return guard;
  if (typeof guard === 'object') {
    return guard.params === undefined || typeof guard.params === 'function' ? guard.type : `${guard.type}(${JSON.stringify(plain(guard.params))})`;
  }
  if ('stateValue' in guard) return `stateIn(${JSON.stringify(guard.stateValue)})`;
  const sign = SIGNS.get(guard.check);
  if (sign) {
    const parts = guard.guards.map(guardText).map((text) => (/^!?[\w$.]+$/.test(text) ? text : `(${text})`));
    return sign === '!' ? `!${parts[0]}` : parts.join(sign);
  }
  // An inline guard has the name of its key.
  if (guard.name && guard.name !== 'guard') return guard.name;
  const text = (expressionOf(guard) ?? String(guard).replace(/\s+/g, ' ')).replaceAll('context.', '');
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

/** What `context.a.b` and `event.c` in the guard's source held. */
export function readings(guard, snapshot, event) {
  const found = new Map();
  (function add(part, isWhole) {
    if (typeof part !== 'function') return add(snapshot.machine.implementations.guards[part.type ?? part] ?? (() => {}), isWhole);
    if (part.guards) return part.guards.forEach((inner) => add(inner, isWhole && SIGNS.get(part.check) !== '!'));
    for (const { root, keys, comparison } of usesIn(part)) {
      const reading = root === 'event' ? read(event, keys, ['event']) : read(snapshot.context, keys, []);
      if (reading) found.set(reading.name, isWhole ? Object.assign(reading, comparison) : reading);
    }
  })(guard, true);
  return [...found.values()];
}

/** Each place where a function's source names a part of `context` or `event`. */
const usesIn = memoize((code) => {
  const source = String(code);
  // Only in a plain `a > 1 && b < 2` is a comparison sure to be one that the guard needs.
  const tests = (expressionOf(source)?.split(' && ') ?? []).map((test) => test.match(COMPARISON));
  return ['context', 'event'].flatMap((root) => {
    // A minifier writes `({ context: e }) => e.ammo`.
    const local = source.match(new RegExp(String.raw`^[^)]*\b${root}\s*:\s*(${NAME})`))?.[1] ?? root;
    const uses = new RegExp(String.raw`(?<![\w$])${local.replaceAll('$', '\\$')}((?:\??\.${NAME})+)`, 'g');
    return [...source.matchAll(uses)].map(([spelled, path]) => {
      const test = tests.every(Boolean) ? tests.find(([, left]) => left === spelled) : undefined;
      const comparison = test && { op: test[2].slice(0, 2), threshold: Number(test[3]) };
      return { root, keys: path.replaceAll('?', '').split('.').slice(1), comparison };
    });
  });
});

/** Follows the keys as far as they name data, since a getter or a method would run the game's code. */
function read(object, keys, names) {
  let value = object;
  for (const key of keys) {
    const property = value === null || value === undefined ? undefined : Object.getOwnPropertyDescriptor(value, key);
    if (!property && value !== null && typeof value === 'object' && !(key in value)) return { name: [...names, key].join('.'), value: 'undefined' };
    if (!property || !('value' in property)) return undefined;
    value = property.value;
    names.push(key);
  }
  return typeof value === 'function' ? undefined : { name: names.join('.'), value: plain(value) };
}
