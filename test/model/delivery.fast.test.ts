import { expect, test } from "vitest";
import {
  afterDestinationRemoved,
  afterFailure,
  afterSuccess,
  type Delivery,
  expiryOf,
  newDelivery,
  nextDue,
  startAttempt,
  viewOfDelivery,
} from "../../src/model/delivery.ts";
import { RateLimitError, RefusedError, SetupError, toSendFailure } from "../../src/outbox/send-errors.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";

const message = { destination: "slack", subject: "a1", sequence: 1, reason: "opened" };
const aDelivery = (fields: Partial<Delivery> = {}) => ({ ...newDelivery(message, 0), ...fields });
const down = new Error("HTTP 503");
const badToken = new SetupError("invalid_auth", "Set the token.");
const pending = (dueAt: number) => ({ state: "pending", dueAt, finishedAt: null, mend: null });
const failed = { state: "failed", finishedAt: 0 };

test.each<[string, Partial<Delivery>, Error, object]>([
  ["a first failure backs off", {}, down, { ...pending(2000), error: "HTTP 503" }],
  ["each failure doubles the wait", { attempts: 3 }, down, pending(16_000)],
  ["the wait has a limit", { attempts: 50 }, down, pending(5 * MINUTE_MS)],
  ["a rate limit is waited out", {}, new RateLimitError("429", 30_000), pending(30_000)],
  ["a rate limit never shortens the wait", { attempts: 3 }, new RateLimitError("429", 1), pending(16_000)],
  ["a pause of a day is cut to an hour", {}, new RateLimitError("429", DAY_MS), pending(HOUR_MS)],
  ["a bad token blocks it", {}, badToken, { state: "blocked", dueAt: 5 * MINUTE_MS, mend: "Set the token." }],
  ["another fault unblocks it", { state: "blocked", mend: "Set the token." }, down, pending(2000)],
  ["a refusal ends it", {}, new RefusedError("too long"), failed],
  ["an edit gets a fourth try", { isMinor: true, attempts: 2 }, down, pending(8000)],
  ["an edit gets no fifth", { isMinor: true, attempts: 3 }, down, failed],
  ["an edit does not wait for a token", { isMinor: true }, badToken, failed],
  ["the innermost cause is kept", {}, new Error("fetch failed", { cause: down }), { error: "HTTP 503" }],
])("%s", (_, before, error, after) => {
  expect(afterFailure(startAttempt(aDelivery(before), 0), toSendFailure(error), 0)).toMatchObject(after);
});

test("a try holds a lease, and a success clears the last error", () => {
  const started = startAttempt(aDelivery({ state: "blocked", error: "invalid_auth", mend: "Set the token." }), 1000);
  expect(started).toMatchObject({ attempts: 1, dueAt: 31_000 });
  expect(viewOfDelivery(afterSuccess(started, 2000))).toEqual({
    id: started.id,
    destination: "slack",
    subject: "a1",
    reason: "opened",
    state: "sent",
    isDropped: false,
    createdAt: iso(0),
    finishedAt: iso(2000),
    attempts: 1,
    error: null,
    mend: null,
  });
});

test.each<[Partial<Delivery>, number, string | undefined]>([
  [{ expiresAt: DAY_MS }, DAY_MS - 1, undefined],
  [{ expiresAt: DAY_MS }, DAY_MS, "too old to send"],
  [{ expiresAt: DAY_MS, error: "HTTP 503" }, DAY_MS, "too old to send, after: HTTP 503"],
  [{ expiresAt: null }, 100 * DAY_MS, undefined],
])("%j at %d has the expiry %s", (fields, now, error) => {
  expect(expiryOf(aDelivery(fields), now)).toEqual(error && expect.objectContaining({ error, isRefused: true }));
});

test.each<[string, Partial<Delivery>, object]>([
  ["a notification fails", { expiresAt: DAY_MS }, { ...failed, error: "it is no longer set up" }],
  [
    "a comment waits, with no error",
    { state: "blocked", error: "401", mend: "Set it." },
    { ...pending(0), error: null },
  ],
])("when its destination is removed, %s", (_, before, after) => {
  expect(afterDestinationRemoved(aDelivery(before), 0)).toMatchObject(after);
});

test.each<[string, Partial<Delivery>[], number | undefined]>([
  ["the oldest", [{ createdAt: 2 }, { createdAt: 1, subject: "a2" }], 1],
  ["the lower sequence of two made at once", [{ sequence: 2 }, { sequence: 1 }], 1],
  ["none ahead of its subject's earlier one", [{ dueAt: 99 }, { sequence: 2 }], undefined],
  ["another subject's, while one waits", [{ dueAt: 99 }, { subject: "a2" }], 1],
  ["an update before an older edit", [{ isMinor: true }, { createdAt: 1 }], 1],
  ["an update past an edit that waits", [{ isMinor: true, dueAt: 99 }, { createdAt: 1 }], 1],
  ["an edit when there is nothing else", [{ isMinor: true }], 0],
])("the next to be tried is %s", (_, fields, index) => {
  const waiting = fields.map(aDelivery);
  expect(nextDue(waiting, 10)).toBe(index === undefined ? undefined : waiting[index]);
});

test("the same message has the same id, whenever it is decided on", () => {
  expect(newDelivery(message, 5).id).toBe(newDelivery(message, 9).id);
  expect(newDelivery({ ...message, sequence: 2 }, 5).id).not.toBe(newDelivery(message, 5).id);
});
