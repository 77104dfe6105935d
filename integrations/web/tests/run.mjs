// node run.mjs MODULE SCENARIO TRACE: runs a scenario, and writes the module's dump.
import assert from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { dumpTrace } from "../trace.mjs";

const [path, scenario, trace] = process.argv.slice(2);
// With no imports, the module can reach no clock, thread or file.
const module = (await WebAssembly.instantiate(readFileSync(path), {})).instance.exports;

if (scenario === "fight") {
  for (let frame = 1; frame <= 4000; frame++) module.frame(frame % 17 === 0);
} else if (scenario === "crash") {
  assert.throws(module.crash, WebAssembly.RuntimeError);
} else {
  module[scenario]();
}
writeFileSync(trace, dumpTrace(module));
