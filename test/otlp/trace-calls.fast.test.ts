import fc from "fast-check";
import { expect, test } from "vitest";
import { TraceCalls } from "../../src/intake/otlp/merge-calls.ts";
import { TraceBuffer } from "../../src/intake/otlp/trace-buffer.ts";

const sometimes = (...values) => fc.constantFrom(undefined, ...values);
const key = fc.constantFrom(..."abcdefghijkl");

/** Few names, so that spans nest, repeat, share ids and are sent again with other contents. */
const anObservation = fc
  .record({
    key,
    parent: fc.oneof(key, fc.constantFrom("", "a", "b")),
    role: fc.constantFrom("tool", "tool", "model", "model", "agent", "link"),
    start: fc.nat(5),
    isSpan: fc.boolean(),
    model: sometimes("m1", "m2"),
    callId: sometimes("c1", "c2"),
    context: sometimes({ userId: "u1" }, { labels: { os: "linux" } }),
    isSideRequest: sometimes(false, true),
    isNodeReport: sometimes(false, true),
    mayHaveRun: fc.boolean(),
    tool: fc.constantFrom("grep", "edit"),
    error: sometimes({ message: "boom" }),
  })
  .map(({ tool, error, model, isNodeReport, mayHaveRun, ...seen }) => {
    const common = { ...seen, traceKey: "t", references: [seen.callId] };
    const identity = { sessionId: "s", id: seen.callId ?? seen.key };
    if (seen.role === "model") return { ...common, model, event: { type: "model_call", ...identity } };
    if (seen.role !== "tool") return { ...common, model };
    const event = { type: "tool_call", ...identity, tool, status: error ? "error" : "ok", error };
    // A report is no span, so nothing is inside it.
    return isNodeReport
      ? { ...common, key: `report:${seen.key}`, event, isNodeReport, mayHaveRun }
      : { ...common, event };
  });

const byIdentity = (calls) => Object.fromEntries(calls.map((call) => [call.identity, call]));

test("a batch changes no call but those that it gives, so its calls are those of the whole trace at once", () => {
  const batches = fc.array(fc.uniqueArray(anObservation, { selector: ({ key }) => key, minLength: 1, maxLength: 3 }), {
    maxLength: 16,
    size: "max",
  });
  fc.assert(
    fc.property(batches, (batches) => {
      const trace = new TraceCalls();
      const known = {};
      for (const batch of batches) {
        const identities = trace.add(batch);
        for (const identity of identities) delete known[identity];
        Object.assign(known, byIdentity(trace.calls(identities)));
      }
      const atOnce = new TraceCalls();
      expect(known).toEqual(byIdentity(atOnce.calls(atOnce.add([...trace.tree.observations]))));
    }),
    { seed: 7, numRuns: 400 },
  );
});

function step(n) {
  const common = { traceKey: "t", parent: "root", isSpan: true, references: [`c${n}`] };
  const event = { sessionId: "s", id: `c${n}` };
  return [
    { ...common, key: `m${n}`, role: "model", start: 2 * n, model: "m", event: { ...event, type: "model_call" } },
    { ...common, key: `t${n}`, role: "tool", start: 2 * n + 1, event: { ...event, type: "tool_call", tool: "grep" } },
  ];
}

test("one more span of a long trace goes over its own call alone, and their root over all of them", () => {
  const trace = new TraceCalls();
  for (let n = 0; n < 300; n++) for (const span of step(n)) expect(trace.add([span]).size).toBe(1);
  expect(trace.add([{ traceKey: "t", key: "root", parent: "", role: "agent", start: 0 }]).size).toBe(600);
});

test("an endless trace is kept in bounded memory", () => {
  const buffer = new TraceBuffer();
  const sizes = Array.from({ length: 2000 }, (_, n) => {
    for (const update of buffer.add(step(n))) update.markDurable();
    return buffer.bytes;
  });
  expect(Math.max(...sizes.slice(1000))).toBeLessThan(1.01 * Math.max(...sizes.slice(0, 1000)));
});

test("a call that was not stored is given again with the next batch, until it is", () => {
  const buffer = new TraceBuffer();
  const idsOf = (updates) => [...new Set(updates.map(({ event }) => event.id))];
  buffer.add(step(0));
  expect(idsOf(buffer.add(step(1)))).toEqual(["c0", "c1"]);
  const updates = buffer.add(step(2));
  expect(idsOf(updates)).toEqual(["c0", "c1", "c2"]);
  for (const update of updates) update.markDurable();
  expect(idsOf(buffer.add(step(3)))).toEqual(["c3"]);
});
