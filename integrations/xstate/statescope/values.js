// A copy of a game's data that JSON can hold. A context may lead to the whole game, so the copy is bounded.

const DEEPEST = 4;
const MOST_VALUES = 1000;
/** Statescope shows only the length of a longer list. */
const LONGEST_LIST = 8;

export function plain(data) {
  let budget = MOST_VALUES;
  const copy = (value, depth) => {
    budget--;
    if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
    if (value === null || typeof value === 'boolean' || typeof value === 'string') return value;
    if (typeof value === 'function') return 'a function';
    if (typeof value !== 'object') return String(value);
    if (typeof Object.getOwnPropertyDescriptor(value, 'sessionId')?.value === 'string' && 'send' in value) return `actor ${value.id}`;
    if (value instanceof Map || value instanceof Set) return { size: value.size };
    if (value instanceof Date) return value.toJSON();
    if (depth === DEEPEST || budget <= 0) return '…';
    if (Array.isArray(value) || ArrayBuffer.isView(value)) {
      return value.length <= LONGEST_LIST ? Array.from(value, (item) => copy(item, depth + 1)) : { length: value.length };
    }
    // A getter would run the game's code.
    const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([, field]) => field.enumerable && 'value' in field);
    return Object.fromEntries(fields.slice(0, budget).map(([key, field]) => [key, copy(field.value, depth + 1)]));
  };
  return copy(data, 0);
}
