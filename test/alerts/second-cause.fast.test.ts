import { expect, test } from "vitest";
import { bug, burst, detect } from "./fleet.ts";

/** One minute of 200 calls, with a failure for each message given. */
const minuteOf = (number: number, messages: string[]) =>
  burst({ hours: number / 60, sessions: 200 }).map((call, n) =>
    messages[n] ? { ...call, sessionId: `${number}-${n}`, status: "error" as const, error: bug(0, messages[n]) } : call,
  );
const times = (count: number, message: string) => Array<string>(count).fill(message);
const varying = (number: number) => Array.from({ length: 40 }, (_, n) => `word ${number} ${n % 10}`);

// Each row gives the failures of a minute, and then each breach's error and whether it has ended after an hour.
test.each<[string, (minute: number) => string[], string[]]>([
  ["one bug", () => times(40, "a"), ["tool"]],
  ["one bug with two messages", () => [...times(30, "a"), ...times(15, "b")], ["tool"]],
  ["a second bug a minute later", (n) => [...times(40, "a"), ...times(n >= 1 ? 80 : 0, "b")], ["tool", "grep b"]],
  ["a second bug that takes the first one's place", (n) => times(40, n < 5 ? "a" : "b"), ["tool", "grep b"]],
  ["a second bug that stops", (n) => [...times(40, "a"), ...times(n === 3 ? 40 : 0, "b")], ["tool", "grep b ended"]],
  ["a rare error beside the bug", (n) => [...times(4, "a"), ...times(n % 2, "b")], ["tool"]],
  ["a message that varies", varying, ["tool"]],
  ["a message that varies until its groups are merged", (n) => (n < 5 ? varying(n) : times(40, "merged")), ["tool"]],
])("the breaches of %s", (_, failuresAt, expected) => {
  const events = Array.from({ length: 60 }, (_, n) => minuteOf(n, failuresAt(n))).flat();
  const breaches = detect(events, 1).filter(({ kind }) => kind === "unknown_error_rate");
  expect(breaches.map(({ subject, end }) => `${subject ?? "tool"}${end ? " ended" : ""}`)).toEqual(expected);
});
