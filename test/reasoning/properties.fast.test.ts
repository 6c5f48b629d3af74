import fc from "fast-check";
import { expect, test } from "vitest";
import { modelCallSchema } from "../../src/events/model-call.ts";
import { modelCallsOf } from "../../src/intake/model-call-row.ts";
import { APIS, LOSS_KINDS } from "../../src/sdk/exchange/digests.ts";
import { reduceExchange } from "../../src/sdk/exchange/reduce.ts";
import { damageStep } from "../../src/simulate/conversations.ts";
import { call, exchange, judgeCalls, MODELS, reduceAll, say, thought } from "./conversations.ts";

const SEEDED = { seed: 20260302, numRuns: 200 };

const stepPlan = fc.record({
  thinks: fc.constantFrom(true, true, true, false),
  speaks: fc.boolean(),
  // Few paths, so that the very same call comes again.
  paths: fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }),
  before: fc.constantFrom("nothing", "nothing", "nothing", "retry", "subagent", "user", "summary"),
});

const plan = fc.record({
  api: fc.constantFrom(...APIS),
  steps: fc.array(stepPlan, { minLength: 1, maxLength: 12 }),
  forgetsOldTurns: fc.boolean(),
  countsIds: fc.boolean(),
});

/** A correct harness. Each request lists the steps whose reasoning it owes. */
function play({ api, steps, forgetsOldTurns, countsIds }) {
  const requests = [];
  let [entries, owed] = [["Mend the job."], []];
  const ask = (history, step, debts = []) => requests.push({ entries: history, step, owed: debts });
  const makeStep = (name, { thinks, speaks, paths }) => [
    ...(speaks ? [say("Let me look.")] : []),
    ...(thinks ? [thought(name)] : []),
    ...paths.map((path, n) => ({ ...call(`${name}${n}`, path), ...(countsIds && { id: `read:${n}` }) })),
  ];
  for (const [number, step] of steps.entries()) {
    if (step.before === "retry") ask(entries, makeStep(`retry${number}`, step), owed);
    if (step.before === "subagent") {
      const own = makeStep(`sub${number}`, step);
      ask([`Subtask ${number}`], own);
      ask([`Subtask ${number}`, own], [say("Found it.")]);
    }
    if (step.before === "user") {
      const forget = (entry) => (typeof entry === "string" ? entry : damageStep(entry, "dropped"));
      [entries, owed] = [[...(forgetsOldTurns ? entries.map(forget) : entries), "And the other one."], []];
    }
    if (step.before === "summary") [entries, owed] = [[`Summary ${number}`], []];
    const made = makeStep(`step${number}`, step);
    ask(entries, made, owed);
    if (step.thinks) owed = [...owed, { step: made, producer: `x${requests.length - 1}` }];
    entries = [...entries, made];
  }
  ask(entries, [say("Done.")], owed);
  return { requests, exchanges: () => requests.map((request) => exchange(api, request.entries, request.step)) };
}

const lossesIn = (calls) =>
  judgeCalls(calls).flatMap(({ call: { id }, reasoning }) =>
    reasoning.losses.map(({ kind, stepId }) => ({ id, kind, stepId })),
  );

const shuffled = (seed) => (all) =>
  fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed, numRuns: 1 })[0];

test("a correct conversation gives no finding, in any order of arrival and across a restart", () => {
  fc.assert(
    fc.property(plan, fc.integer(), fc.nat(20), (conversation, seed, restartsAt) => {
      const calls = reduceAll(play(conversation).exchanges(), { arrive: shuffled(seed), restartsAt });
      const outcomes = judgeCalls(calls).map(({ reasoning }) => reasoning.outcome);
      expect(outcomes.filter((outcome) => outcome === "lost" || outcome === "unknown")).toEqual([]);
    }),
    SEEDED,
  );
});

test("a correct conversation gives no finding when any of its events never arrive", () => {
  fc.assert(
    fc.property(plan, fc.array(fc.nat(30)), (conversation, lost) => {
      const { requests, exchanges } = play(conversation);
      // The stated limit: with no ids, a retried call whose first answer alone is known passes for that answer.
      const hasIds = conversation.api !== "gemini" && !conversation.countsIds;
      const isRetry = (number) => requests[number].entries === requests[number - 1]?.entries;
      const arrives = (number) => !lost.includes(number) || (!hasIds && isRetry(number));
      const calls = reduceAll(exchanges()).filter((_, number) => arrives(number));
      expect(lossesIn(calls)).toEqual([]);
    }),
    { ...SEEDED, numRuns: 400 },
  );
});

test("any single damage to owed reasoning gives one finding, of its kind and at its step", () => {
  fc.assert(
    fc.property(plan, fc.constantFrom(...LOSS_KINDS), fc.nat(), fc.integer(), (conversation, kind, pick, seed) => {
      const { requests, exchanges } = play(conversation);
      const debts = requests.flatMap((request, number) => request.owed.map((debt) => ({ ...debt, request, number })));
      // A chat message's reasoning is a field, which has no place to lose.
      fc.pre(debts.length > 0 && !(kind === "reordered" && conversation.api === "chat-completions"));
      // A Gemini part and a chat message have one field for it, which cannot come twice.
      fc.pre(kind !== "duplicated" || ["openai-responses", "anthropic-messages"].includes(conversation.api));
      const { request, number, step, producer } = debts[pick % debts.length];
      request.entries = request.entries.map((entry) => (entry === step ? damageStep(step, kind) : entry));

      const found = lossesIn(reduceAll(exchanges(), { arrive: shuffled(seed) }));
      expect(found).toEqual([{ id: `x${number}`, kind, stepId: producer }]);
    }),
    { ...SEEDED, numRuns: 400 },
  );
});

test("any bodies at all reduce to a valid event", () => {
  const words = ["input", "output", "messages", "content", "contents", "parts", "role", "type", "tools", "choices"];
  const more = ["message", "tool_calls", "function", "name", "id", "usage", "candidates", "functionCall", "model"];
  const values = ["assistant", "model", "user", "reasoning", "thinking", "tool_use", "", "__proto__", "x".repeat(300)];
  const { body } = fc.letrec((tie) => ({
    body: fc.dictionary(fc.constantFrom(...words, ...more), tie("value"), { maxKeys: 6 }),
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, -1, 1.5, true, ...values),
      tie("body"),
      fc.array(tie("body"), { maxLength: 3 }),
    ),
  }));
  fc.assert(
    fc.property(
      fc.constantFrom(...APIS),
      body,
      fc.oneof(body, fc.array(body), fc.string()),
      (api, request, response) => {
        expect(
          modelCallSchema.safeParse(modelCallsOf({ type: "model_exchange", api, request, response })[0]).error,
        ).toBeUndefined();
      },
    ),
    SEEDED,
  );
});

test("arguments nested too deep to read cost the call its digests, and nothing more", () => {
  const input = [{ type: "function_call", call_id: "c", arguments: "[".repeat(50_000) + "]".repeat(50_000) }];
  const sent = { type: "model_exchange", api: "openai-responses", model: "m", request: { input } };
  expect(modelCallsOf(sent)[0]).toEqual({ type: "model_call", model: "m" });
});

test.each(APIS)("nothing that was said is left in a reduced %s exchange", (api) => {
  const step = [
    { ...thought("a"), text: "SECRET", payload: "SECRET" },
    say("SECRET"),
    { ...call("SECRET"), result: "SECRET" },
  ];
  const reduced = reduceExchange(exchange(api, ["SECRET", step], step, { system: "SECRET" }));
  expect(reduced.model).toBe(MODELS[api]);
  expect(JSON.stringify(reduced)).not.toContain("SECRET");
});

test("what is kept of a session grows with its length, not with its square", () => {
  const sizeAt = (length) => {
    const steps = Array.from({ length }, () => ({ thinks: true, speaks: false, paths: ["a"], before: "nothing" }));
    return JSON.stringify(reduceAll(play({ api: "openai-responses", steps }).exchanges())).length;
  };
  expect(sizeAt(120) / sizeAt(30)).toBeLessThan(4.2);
});
