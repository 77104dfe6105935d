// The recorder's ring, as the bytes of a .sstrace file.
export function dumpTrace(module) {
  // The dump may grow the memory, so it comes before the view of that.
  const address = module.dump() >>> 0;
  return new Uint8Array(module.memory.buffer, address, module.dump_length()).slice();
}
