import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { casesOf } from "../../src/insights/cost/cases.ts";
import { summarise } from "../../src/insights/cost/summarise.ts";
import { describeGaps } from "../../src/model/cost-text.ts";
import { HOUR_MS } from "../../src/shared/time.ts";
import type { SessionEvent, SessionRecord } from "../../src/store/insights/session-events.ts";

/**
 * Events 2 s apart. `grep!` fails, `grep!b` with other arguments, and `bash:rg` runs a program. `[a,b]` is a model call
 * that asks for a and b, and `?` one that says neither that nor its usage. `=` is at the same time as the event before,
 * `+` 5 ms after it, and `~` an hour after it.
 */
function session(script: string, more: Partial<SessionRecord> = {}, durationMs: number | null = 10): SessionRecord {
  let time = 0;
  const events = script.split(" ").map((word): SessionEvent => {
    const [, gap = "", text = ""] = /^([=+~]?)(.*)/.exec(word) ?? [];
    time += { "=": 0, "+": 5, "~": HOUR_MS }[gap] ?? 2000;
    if (text === "user") return { kind: "user", time };
    const request = { kind: "request", time, durationMs: null, model: "m" } as const;
    if (text === "?") return { ...request, tokens: null, toolsCalled: null };
    if (text === "title") return { ...request, model: "small", tokens: 1, toolsCalled: [] };
    if (text.startsWith("[")) return { ...request, tokens: 100, toolsCalled: text.match(/\w+/g) ?? [] };
    const [name = "", attempt] = text.split("!");
    const [tool = "", program = ""] = name.split(":");
    const failure = attempt === undefined ? { errorClass: "", groupId: "" } : { errorClass: "Timeout", groupId: tool };
    const isEdit = ["edit", "write"].includes(tool);
    const call = { time, durationMs, model: "m", tool, program, isEdit, isAsked: true };
    return { kind: "call", ...call, ...failure, attempt: attempt?.charCodeAt(0) || 0 };
  });
  return { key: 1, hasId: true, isSubagent: false, isTranscript: false, isCut: false, subagents: [], events, ...more };
}

const LATER = { readUntil: 99 * HOUR_MS, now: 99 * HOUR_MS };
const NOW = { readUntil: 99 * HOUR_MS, now: 60_000 };

describe("a session that is over", () => {
  test.each([
    ["grep! grep", { outcome: "recovered", calls: 1, durationMs: 2010, tokens: null }],
    ["[edit] edit! [read] read [edit] edit []", { outcome: "recovered", calls: 2, durationMs: 8010, tokens: 200 }],
    ["[grep] grep! title [grep] grep", { outcome: "recovered" }],
    ["[grep] grep! ? grep", { outcome: "recovered", tokens: null }],
    ["[edit] edit! read [edit] edit", { outcome: "recovered", tokens: null }],
    ["grep! bash:rg read", { outcome: "went_round", calls: 1, workedWith: "bash (rg)" }],
    ["bash:rg! bash:grep", { outcome: "went_round", workedWith: "bash (grep)" }],
    ["edit! read write edit", { outcome: "went_round", calls: 2, workedWith: "write" }],
    ["grep! a b c d e grep", { outcome: "went_round", calls: 1 }],
    ["grep! grep!b grep", { outcome: "looped", failures: 2, calls: 2, workedWith: "grep", isStuck: false }],
    ["grep! ".repeat(8).trim(), { outcome: "looped", failures: 8, calls: 7, isStuck: true, isUnfinished: false }],
    ["grep!", { outcome: "gave_up", calls: 0, durationMs: 10, tokens: null }],
    ["[grep] grep! [] user [grep] grep", { outcome: "gave_up", calls: 0, durationMs: 2000, tokens: 100 }],
    ["grep! ~grep", { outcome: "gave_up" }],
    ["[grep] grep! user [grep] grep", { reason: "interrupted" }],
    ["[grep] grep! [grep]", { reason: "interrupted" }],
    // Calls beside the failure are no answer to it.
    ["[grep,grep] grep! grep []", { outcome: "gave_up", calls: 0 }],
    ["[grep,read] =grep! =read [grep] grep", { outcome: "recovered", calls: 1 }],
    ["[grep,grep] grep! grep!b [grep] grep", { outcome: "recovered", failures: 2 }],
    ["grep! +grep", { reason: "parallel" }],
    ["grep! +grep read", { outcome: "went_round" }],
    ["[grep] grep! [grep,grep] grep grep!", { outcome: "looped" }],
    ["grep! =grep =read", { reason: "same_time" }],
    ["[grep] =[grep] =grep! =grep", { reason: "same_time" }],
    // A file without times.
    ["[grep] +grep! +[grep] +grep", { outcome: "recovered", durationMs: null, tokens: 100 }],
  ])("%s", (script, expected) => {
    expect(casesOf(session(script), LATER)).toMatchObject([expected]);
  });

  test("a retry among parallel calls that both fail and work cannot be picked out", () => {
    expect(casesOf(session("[grep] grep! [grep,grep] grep grep!b"), LATER)[0]).toMatchObject({ reason: "parallel" });
  });

  test("a model call that a transcript notes after its tools' results still comes before them", () => {
    const late = session("edit! +[edit] read +[read] edit +[edit] []", { isTranscript: true });
    expect(casesOf(late, LATER)).toMatchObject([{ outcome: "recovered", calls: 2, tokens: 200 }]);
  });

  test("one that came before its tools stays there, however close the times are", () => {
    const rushed = session("[rg,rg] +rg! +rg +[rg] +rg!b +[rg] +rg", { isTranscript: true });
    expect(casesOf(rushed, LATER)).toMatchObject([{ outcome: "looped", calls: 2, tokens: 200, durationMs: null }]);
  });

  test("a slow call that overlaps the failure is beside it, whichever end the times mark", () => {
    expect(casesOf(session("grep! grep", {}, 5000), LATER)).toMatchObject([{ reason: "parallel" }]);
  });
});

test.each([
  ["grep!", { reason: "still_running" }],
  ["grep! read", { reason: "still_running" }],
  ["grep! grep", { outcome: "recovered" }],
  ["[grep] grep! []", { outcome: "gave_up" }],
  ["grep! grep! grep!", { outcome: "looped", isUnfinished: true }],
])("in a session that is running, %s", (script, expected) => {
  expect(casesOf(session(script), NOW)).toMatchObject([expected]);
});

const child = { from: 6500, to: 7000, calls: 4, tokens: 900 };

test.each([
  ["grep!", { hasId: false }, { reason: "no_session" }],
  ["grep!", { isCut: true }, { reason: "too_long" }],
  ["[grep] grep! []", { isSubagent: true }, { reason: "subagent" }],
  ["grep! grep", { isSubagent: true }, { outcome: "recovered" }],
  ["[grep] grep! [task]", { subagents: [child] }, { reason: "subagent" }],
  ["[grep] grep! [task] task []", { subagents: [child] }, { outcome: "went_round", calls: 5, tokens: 1000 }],
  ["[grep] grep! [task] task []", { subagents: [{ ...child, tokens: null }] }, { calls: 5, tokens: null }],
])("%s with %j", (script, more, expected) => {
  expect(casesOf(session(script, more), LATER)).toMatchObject([expected]);
});

test("what was not measured is left out of a figure, and is said", () => {
  const scripts = ["[grep] grep! [grep] grep", "grep! grep", "grep! =grep"];
  const summary = summarise(scripts.flatMap((script, key) => casesOf(session(script, { key }), LATER)));
  expect(summary.outcomes[0]).toMatchObject({ cases: 2, share: { value: 1, of: 2 }, tokens: { mean: 100, of: 1 } });
  expect(summary.outcomes[3]).toMatchObject({ cases: 0, calls: { median: null, of: 0 } });
  expect(describeGaps({ ...summary, failures: 3, sessions: 3, sampledFrom: null, contextRot: null })).toEqual([
    "Not known in 1 case: calls with one timestamp have no order.",
    "Tokens are not known in 1 of 2 cases: model calls, or their usage, were not reported.",
  ]);
});

test("every failure is in exactly one case, and no cost is negative", () => {
  const event = fc.constantFrom("a", "a!", "a!b", "b", "b!", "edit!", "write", "[a]", "[a,b]", "[]", "?", "user");
  const words = fc.array(fc.tuple(fc.constantFrom("", "", "=", "+", "~"), event), { minLength: 1, maxLength: 25 });
  fc.assert(
    fc.property(words, fc.boolean(), (parts, isTranscript) => {
      const script = parts.map((part) => part.join("")).join(" ");
      const cases = casesOf(session(script, { isTranscript }), LATER);
      expect(summarise(cases).followed.failures).toBe(script.split("!").length - 1);
      for (const one of cases) if ("outcome" in one) expect(one.durationMs ?? 0).toBeGreaterThanOrEqual(0);
    }),
    { seed: 1, numRuns: 500 },
  );
});
