import { describe, expect, test } from "vitest";
import { loadModelFacts } from "../../src/reasoning/model-rules.ts";
import { APIS } from "../../src/sdk/exchange/digests.ts";
import { damageStep } from "../../src/simulate/conversations.ts";
import { call, exchange, judge, judgeCalls, lastOutcome, opaque, reduceAll, say, thought } from "./conversations.ts";

const TASK = "Mend the job.";
const first = [thought("a"), call("a")];
const second = [thought("b"), call("b")];
const bare = [call("a")];
const done = [say("Done.")];

describe.each(APIS)("with %s", (api) => {
  const opening = exchange(api, [TASK], first);

  test("a loss names the step, by its number and by the call that produced it", () => {
    const verdicts = judge(
      opening,
      exchange(api, [TASK, first], second),
      exchange(api, [TASK, first, damageStep(second, "dropped")], done),
    );
    expect(verdicts.map(({ reasoning }) => reasoning.outcome)).toEqual(["none", "preserved", "lost"]);
    expect(verdicts[2].reasoning.losses).toEqual([{ kind: "dropped", step: 2, stepId: "x1" }]);
  });

  test("without the earlier call it cannot tell", () => {
    expect(lastOutcome(exchange(api, [TASK, bare], done))).toBe("unknown");
  });

  test("another model's reasoning is not owed", () => {
    expect(lastOutcome(opening, exchange(api, [TASK, bare], done, { model: "other" }))).toBe("none");
  });

  test("a dated snapshot is the same model as its alias", () => {
    const model = `${opening.model}-2026-01-05`;
    expect(lastOutcome(opening, exchange(api, [TASK, bare], done, { model }))).toBe("dropped");
  });

  test("a finished turn's reasoning is not owed", () => {
    expect(lastOutcome(opening, exchange(api, [TASK, bare, done, "More."], done))).toBe("none");
  });

  test("parallel calls may come back one by one, each with its result", () => {
    const parallel = exchange(api, [TASK], [...first, call("b")]);
    expect(lastOutcome(parallel, exchange(api, [TASK, first, [call("b")]], done))).toBe("preserved");
  });

  test("reasoning that changes places with another step's is reordered", () => {
    const swapped = exchange(api, [TASK, [thought("b"), call("a")], [thought("a"), call("b")]], done);
    expect(lastOutcome(opening, exchange(api, [TASK, first], second), swapped)).toBe("reordered,reordered");
  });
});

test("a thinking block may be repeated in each message of a split step, but not within one", () => {
  const api = "anthropic-messages";
  const parallel = exchange(api, [TASK], [...first, call("b")]);
  expect(lastOutcome(parallel, exchange(api, [TASK, first, [thought("a"), call("b")]], done))).toBe("preserved");
  expect(lastOutcome(parallel, exchange(api, [TASK, [thought("a"), ...first, call("b")]], done))).toBe("duplicated");
});

describe("OpenAI Responses", () => {
  const api = "openai-responses";
  const [reasoning, functionCall] = exchange(api, [], first).response.output;
  const result = { type: "function_call_output", call_id: functionCall.call_id, output: "ok" };
  const opening = (request = {}, response = {}) =>
    exchange(api, [TASK], first, { request, response: { id: "r1", ...response } });
  const sending = (input, request = {}) => exchange(api, [], done, { request: { input, ...request } });
  const reference = { id: reasoning.id };

  test("an item that is sent twice is duplicated, in this turn or an earlier one, or as a reference", () => {
    const user = { role: "user", content: "More." };
    const twice = sending([reasoning, reasoning, functionCall, result]);
    expect(judge(opening(), twice)[1].reasoning.losses).toEqual([{ kind: "duplicated", step: 1, stepId: "x0" }]);
    expect(lastOutcome(opening(), sending([reasoning, functionCall, result, reasoning, user]))).toBe("duplicated");
    const referred = sending([reasoning, reference, functionCall, result]);
    expect(lastOutcome(opening({ store: true }), referred)).toBe("duplicated");
  });

  test("an id that a gateway gave to two items may come back twice", () => {
    const [next, nextCall] = exchange(api, [], second).response.output;
    const output = [{ ...next, id: reasoning.id }, nextCall];
    const history = [reasoning, functionCall, result];
    const later = exchange(api, [], second, { request: { input: history }, response: { output } });
    expect(lastOutcome(opening(), later, sending([...history, ...output, result]))).toBe("preserved");
  });

  test.each([
    ["rs_1", "duplicated"],
    ["msg_1", "none"],
  ])("the provider's refusal of a second %s is %s", (id, outcome) => {
    const response = { error: { message: `Duplicate item found with id ${id}.` } };
    expect(lastOutcome(exchange(api, [TASK], done, { response }))).toBe(outcome);
  });

  test.each([
    ["a reference to a stored item", { store: true }, {}, "preserved"],
    ["a reference to an item that was not stored", {}, {}, "stripped"],
    ["a reference under zero data retention", { store: true }, { store: false }, "stripped"],
  ])("%s", (_, request, response, outcome) => {
    expect(lastOutcome(opening(request, response), sending([reference, functionCall, result]))).toBe(outcome);
  });

  test("a stored call that comes back as a reference still owes its reasoning", () => {
    const stored = opening({ store: true }, { output: [reasoning, { ...functionCall, id: "fc_1" }] });
    expect(lastOutcome(stored, sending([{ type: "item_reference", id: "fc_1" }, result]))).toBe("dropped");
  });

  test("a chain holds its own ancestors, and no others", () => {
    const chained = { previous_response_id: "r1" };
    const next = exchange(api, [], second, { request: { input: [result], ...chained }, response: { id: "r2" } });
    const replay = exchange(api, [[call("b")]], done).request.input;
    expect(lastOutcome(opening(), next)).toBe("preserved");
    expect(lastOutcome(opening(), next, sending(replay, { previous_response_id: "r2" }))).toBe("preserved");
    expect(lastOutcome(opening(), next, sending(replay, chained))).toBe("dropped");
    expect(lastOutcome(opening(), next, sending(replay, { previous_response_id: "r9" }))).toBe("unknown");
  });

  test("a conversation holds its steps", () => {
    const next = sending([functionCall, result], { conversation: { id: "c" } });
    expect(lastOutcome(opening({ conversation: "c" }), next)).toBe("preserved");
  });

  test.each([
    ["encrypted anew", { encrypted_content: opaque("again") }, "preserved"],
    ["without its id", { id: undefined }, "preserved"],
    ["encrypted anew and without its id", { id: undefined, encrypted_content: opaque("again") }, "preserved"],
    ["as the stream's first, shorter copy", { encrypted_content: "short" }, "altered"],
  ])("an item that comes back %s", (_, changes, outcome) => {
    expect(lastOutcome(opening(), sending([{ ...reasoning, ...changes }, functionCall, result]))).toBe(outcome);
  });

  test("each of a response's several items is owed", () => {
    const several = exchange(api, [TASK], [thought("z"), say("First this."), ...first]);
    expect(lastOutcome(several, exchange(api, [TASK, [say("First this."), ...first]], done))).toBe("dropped");
  });

  test("what came before a compaction item is not owed, and what came after it is", () => {
    const compaction = { type: "compaction", encrypted_content: "c" };
    expect(lastOutcome(opening(), sending([functionCall, result, compaction]))).toBe("none");
    expect(lastOutcome(opening(), sending([compaction, functionCall, result]))).toBe("dropped");
  });

  test.each([
    ["prefix_mismatch", "dropped"],
    ["model_mismatch", "preserved"],
    ["turn_boundary", "preserved"],
  ])("the provider's report that it removed an item for %s", (reason, outcome) => {
    const response = { input_transformations: [{ type: "reasoning", id: reasoning.id, action: "removed", reason }] };
    expect(lastOutcome(opening(), exchange(api, [TASK, first], done, { response }))).toBe(outcome);
  });
});

describe("Anthropic Messages", () => {
  const api = "anthropic-messages";
  const withText = (text) => [{ ...thought("a"), text }, call("a")];
  const outcome = (produced, sent) => lastOutcome(exchange(api, [TASK], produced), exchange(api, [TASK, sent], done));

  test("signed text must not be edited, but text put into an empty block is ignored", () => {
    expect(outcome(withText("Look.\n"), withText("Look."))).toBe("altered");
    expect(outcome(withText(""), withText("(hidden)"))).toBe("preserved");
  });

  test("a reminder beside a tool's result does not open a turn", () => {
    const next = exchange(api, [TASK, bare], done);
    next.request.messages.at(-1).content.push({ type: "text", text: "Mind the time." });
    expect(lastOutcome(exchange(api, [TASK], first), next)).toBe("dropped");
  });

  test.each([
    ["claude-opus-4-6", true],
    ["us.anthropic.claude-opus-4-1-20250805-v1:0", false],
    ["claude-haiku-4-5", false],
  ])("leaving out an earlier turn's thinking on %s is noted: %s", (model, isNoted) => {
    const later = exchange(api, [TASK, bare, done, "More."], done, { model });
    const { reasoning } = judge(exchange(api, [TASK], first, { model }), later)[1];
    expect(reasoning).toEqual({ outcome: "none", losses: [], omitsEarlierTurns: isNoted });
  });
});

describe("Gemini", () => {
  const api = "gemini";
  const signed = (payload) => [{ ...thought("a"), payload }, call("a")];
  const outcome = (produced, sent, options) =>
    lastOutcome(exchange(api, [TASK], produced, options), exchange(api, [TASK, sent], done, options));

  test("a signature is the same in URL-safe base64", () => {
    expect(outcome(signed("ab+/cd=="), signed("ab-_cd"))).toBe("preserved");
  });

  test("a dummy in place of a real signature is an alteration", () => {
    expect(outcome(first, signed("skip_thought_signature_validator"))).toBe("altered");
  });

  test("a signature on text is not owed, and none is on Gemini 2.5", () => {
    expect(outcome([thought("t"), say("Looking."), ...first], [say("Looking."), ...first])).toBe("preserved");
    expect(outcome(first, bare, { model: "gemini-2.5-pro" })).toBe("none");
  });

  test("a signature on another of the parallel calls is out of place", () => {
    expect(outcome([...first, call("b")], [call("a"), thought("a"), call("b")])).toBe("reordered");
  });
});

describe("Chat Completions", () => {
  const api = "chat-completions";

  function outcome(produced, sent) {
    const [opening, next] = [exchange(api, [TASK], bare), exchange(api, [TASK, bare], done)];
    Object.assign(opening.response.choices[0].message, produced);
    Object.assign(next.request.messages[2], sent);
    return lastOutcome(opening, next);
  }
  const details = (...list) => ({ reasoning_details: list });
  const text = (value, signature) => ({ type: "reasoning.text", index: 0, text: value, signature });
  const encrypted = { type: "reasoning.encrypted", index: 1, data: "abc" };

  test.each([
    ["unsigned details as a string", details(text("So.")), { reasoning_content: "So." }, "preserved"],
    ["signed details as a string", details(text("So.", "sig")), { reasoning: "So." }, "stripped"],
    [
      "details in their streamed pieces",
      details(text("So.", "sig")),
      details(text("S"), text("o."), text("", "sig")),
      "preserved",
    ],
    [
      "details in another order",
      details(text("So.", "sig"), encrypted),
      details(encrypted, text("So.", "sig")),
      "reordered",
    ],
    ["one detail of two", details(text("So.", "sig"), encrypted), details(text("So.", "sig")), "dropped"],
    [
      "a detail without its data",
      details(text("So."), encrypted),
      details(text("So."), { ...encrypted, data: "" }),
      "stripped",
    ],
    ["nothing for an empty field", { reasoning_content: "" }, {}, "none"],
  ])("handing back %s", (_, produced, sent, expected) => {
    expect(outcome(produced, sent)).toBe(expected);
  });

  test.each([
    [["read"], "dropped"],
    [[], "none"],
  ])("DeepSeek is owed earlier turns only with tools: %j", (tools, expected) => {
    const options = { model: "deepseek-v4", tools };
    const later = exchange(api, [TASK, bare, done, "More."], done, options);
    expect(lastOutcome(exchange(api, [TASK], first, options), later)).toBe(expected);
  });

  test("a user's rule comes before the shipped ones", () => {
    const calls = reduceAll([exchange(api, [TASK], first), exchange(api, [TASK, bare], done)]);
    const facts = loadModelFacts([{ match: ["KIMI-K2-5*"], owes: "nothing" }]);
    expect([judgeCalls(calls)[1], judgeCalls(calls, facts)[1]].map(({ reasoning }) => reasoning.outcome)).toEqual([
      "lost",
      "none",
    ]);
  });
});

test.each([
  ["openai-responses", { error: { message: "The encrypted content for item rs_1 could not be verified." } }, "altered"],
  ["anthropic-messages", { error: { message: "messages.1.content.0.thinking.signature: Field required" } }, "stripped"],
  [
    "gemini",
    [{ error: { message: "Function call is missing a thought_signature in functionCall parts." } }],
    "dropped",
  ],
  ["chat-completions", { error: { metadata: { raw: "Corrupted thought signature." } } }, "altered"],
  ["chat-completions", { error: { message: "Rate limit reached" } }, "unknown"],
])("%s's own error is a finding even without the earlier call: %j", (api, response, expected) => {
  expect(lastOutcome({ ...exchange(api, [TASK, bare], done), response })).toBe(expected);
});
