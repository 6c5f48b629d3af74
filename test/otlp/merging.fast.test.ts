import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { agent, chat, read, span, tool, traces } from "./support.ts";

const listing = (id) => ({
  "gen_ai.output.messages": JSON.stringify([{ parts: [{ type: "tool_call", id, name: "grep" }] }]),
});
const modelsOf = (...batches) =>
  Object.fromEntries(read(...batches.map((spans) => traces(spans))).tools.map((call) => [call.tool, call.model]));
const mcp = (name, more = {}) => ({ "mcp.method.name": "tools/call", "gen_ai.tool.name": name, ...more });

describe("a call's model", () => {
  test("is the one that listed the call, though another began since", () => {
    const spans = [
      span(1, chat("a", listing("c1"))),
      span(2, chat("b")),
      span(3, tool("grep", { "gen_ai.tool.call.id": "c1" })),
    ];
    expect(modelsOf(spans)).toEqual({ grep: "a" });
  });

  test("follows a switch when every response numbers its calls from zero", () => {
    const id = { "gen_ai.tool.call.id": "call_0" };
    const spans = [
      span(1, chat("a", listing("call_0"))),
      span(2, tool("first", id)),
      span(3, chat("b", listing("call_0"))),
      span(4, tool("second", id)),
    ];
    expect(modelsOf(spans)).toEqual({ first: "a", second: "b" });
  });

  test("is corrected when its streaming parent arrives after it", () => {
    expect(
      modelsOf(
        [span(2, chat("a"), { parent: 1 }), span(4, tool("grep"), { parent: 3 })],
        [span(3, chat("b"), { parent: 1 })],
      ),
    ).toEqual({ grep: "b" });
  });

  test("is the request before it, when the next begins in the same millisecond", () => {
    const atOnce = { parent: 9, from: 0, to: 0 };
    expect(modelsOf([span(1, chat("a"), atOnce), span(2, tool("grep"), atOnce), span(3, chat("b"), atOnce)])).toEqual({
      grep: "a",
    });
  });

  test("is not one that another tool used, in a graph whose nodes keep requests and tools apart", () => {
    const spans = [
      span(3, chat("main"), { parent: 2 }),
      span(2, {}, { parent: 1 }),
      span(6, chat("summariser"), { parent: 5 }),
      span(5, tool("fetch"), { parent: 4 }),
      span(7, tool("grep"), { parent: 4 }),
      span(4, {}, { parent: 1 }),
      span(1, agent("first")),
    ];
    expect(modelsOf(spans)).toEqual({ fetch: "main", grep: "main" });
  });

  test("is its agent's when no request was traced, and never another trace's", () => {
    const spans = [
      span(2, tool("grep"), { parent: 1 }),
      span(1, agent("a")),
      span(3, tool("read"), { trace: "ff".repeat(16) }),
    ];
    expect(modelsOf(spans)).toEqual({ grep: "a", read: undefined });
  });

  test("is kept while a long trace goes on and its start is forgotten", () => {
    const later = Array.from({ length: 499 }, (_, n) => span(n + 3, chat("b"), { parent: 9999 }));
    const first = [span(1, chat("a"), { parent: 9999 }), span(2, tool("grep"), { parent: 9999 })];
    expect(modelsOf(first, later, [span(9999, agent("b"))])).toEqual({ grep: "a" });
  });
});

describe("one call in several spans", () => {
  const server = span(4, mcp("lookup", { "error.type": "tool_error" }), { parent: 3, error: "quota" });
  const nested = [server, span(3, mcp("lookup"), { parent: 2 }), span(2, tool("tickets_lookup"), { parent: 1 })];

  test("counts once under the outermost name, with the failure that only the server saw", () => {
    for (const batches of [[nested], nested.map((one) => [one]), nested.toReversed().map((one) => [one])]) {
      const { tools } = read(...batches.map((spans) => traces(spans)));
      expect(tools).toMatchObject([{ tool: "tickets_lookup", status: "error", error: { message: "quota" } }]);
    }
  });

  test("is not what a tool that runs other tools is", () => {
    const task = (id) => tool("task", { "gen_ai.tool.call.id": id });
    const spans = [span(3, mcp("lookup"), { parent: 2 }), span(2, task("c2"), { parent: 1 }), span(1, task("c1"))];
    expect(read(traces(spans)).tools).toHaveLength(3);
  });

  test("counts once when two instrumentations give it the provider's id", () => {
    const id = "call_9fQ2mXv81LpZ0aKt";
    const legacy = { "ai.operationId": "ai.toolCall", "ai.toolCall.name": "grep", "ai.toolCall.id": id };
    expect(read(traces([span(1, tool("grep", { "gen_ai.tool.call.id": id })), span(2, legacy)])).tools).toMatchObject([
      { id },
    ]);
  });

  test("spans that are each other's parents are still counted", () => {
    expect(read(traces([span(1, tool("a"), { parent: 2 }), span(2, tool("b"), { parent: 1 })])).tools).toHaveLength(2);
  });
});

test("however a run's spans are ordered, batched and resent, each call counts once under its step's model", () => {
  const steps = fc.array(
    fc.record({ model: fc.constantFrom("a", "b", "c"), calls: fc.nat(3), streams: fc.boolean() }),
    { minLength: 1, maxLength: 5 },
  );
  const runs = steps.chain((run) => {
    const expected = {};
    const spans = run.flatMap(({ model, calls, streams }, step) => {
      const request = 10 * (step + 1);
      const tools = Array.from({ length: calls }, (_, n) => {
        expected[`t${request + n}`] = model;
        return span(request + n + 1, tool(`t${request + n}`), { parent: streams ? request : 1 });
      });
      return [span(request, chat(model), { parent: 1 }), ...tools];
    });
    spans.push(span(1, agent(run[0].model)));
    const twice = [...spans, ...spans];
    return fc.tuple(
      fc.constant(expected),
      fc.shuffledSubarray(twice, { minLength: twice.length }),
      fc.integer({ min: 1, max: 8 }),
    );
  });
  fc.assert(
    fc.property(runs, ([expected, spans, size]) => {
      const batches = [];
      for (let at = 0; at < spans.length; at += size) batches.push(traces(spans.slice(at, at + size)));
      const { tools } = read(...batches);
      expect(tools.map((call) => [call.tool, call.model]).sort()).toEqual(Object.entries(expected).sort());
    }),
    { seed: 5, numRuns: 200 },
  );
});
