/** Remembers the result for each object, for as long as that object lives. */
export function memoize(compute) {
  const results = new WeakMap();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}
