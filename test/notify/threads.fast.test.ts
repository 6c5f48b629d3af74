import { expect, test } from "vitest";
import type { AlertView } from "../../src/alerts/view.ts";
import { newDelivery } from "../../src/model/delivery.ts";
import type { Notice } from "../../src/notify/destination.ts";
import { destinationsOf } from "../../src/notify/destinations.ts";
import { planThreads } from "../../src/notify/plan-threads.ts";
import { byPriority } from "../../src/notify/priority.ts";
import { notifySettings } from "../../src/notify/settings.ts";
import { alertMessage, updateMessage } from "../../src/notify/slack/alert-message.ts";
import { THREAD, type Thread } from "../../src/notify/thread.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { anAlert, START } from "../support/example-alert.ts";
import { breaksLimits } from "../support/slack.ts";

type Fields = Partial<AlertView>;

/** Plans for one destination, and keeps its threads as the store would. */
function planner(name: string, more = {}) {
  const settings = notifySettings.notify.parse({
    slack: { token: "t", channel: "C1", pictures: false },
    pagerduty: { routingKey: "key" },
    alertmanager: { url: "http://alertmanager.example" },
    ...more,
  });
  const destination = destinationsOf(settings).find((one) => one.name === name);
  if (!destination) throw new Error(`${name} is not set up`);
  const threads = new Map<string, Thread>();
  return (atMs: number, fields: Fields[]) => {
    const alerts = fields.map((own) => ({
      ...anAlert(own),
      acknowledgement: null,
      acknowledgements: [],
      silence: null,
      ...own,
    }));
    const steps = planThreads(destination, { alerts, threads: [...threads.values()], settings, now: START + atMs });
    for (const { thread } of steps) threads.set(THREAD.id(thread), thread);
    return steps.map(({ thread, reasons }) => {
      const shown = alerts.filter(({ id }) => thread.alertIds.includes(id)).sort(byPriority);
      return { reasons, notice: { reason: reasons[0], thread, alerts: shown, repairs: [] } as unknown as Notice };
    });
  };
}

const critical = { severity: "critical" } as const;
const resolved = { resolvedAt: iso(START) };
const takenBy = (...authors: string[]) => {
  const all = authors.map((author, n) => ({ incidentId: "a1", author, note: "", time: iso(START + n) }));
  return { acknowledgement: all[0], acknowledgements: all };
};
const acknowledged = takenBy("on-call");
const silenced = { silence: { id: "s1" } } as Fields;
const second = { id: "a2", incidentId: "a1" };

// Each row is a destination, the alerts that it has been told of, the time that passes, the alerts then, and what is sent.
test.each<[string, string, Fields[], number, Fields[], string]>([
  ["a new alert", "slack", [], 0, [{}], "opened"],
  ["two new alerts of one incident", "slack", [], 0, [{}, second], "opened"],
  ["imported history", "slack", [], 0, [{ backfill: true }], ""],
  ["a silenced alert", "slack", [], 0, [silenced], ""],
  ["an alert that outlasts its silence", "slack", [silenced], 0, [{}], "opened"],
  ["an alert that came and went unseen", "slack", [], 0, [resolved], ""],
  ["no change", "slack", [{}], 9 * HOUR_MS, [{}], ""],
  ["new figures within a minute", "slack", [{}], MINUTE_MS - 1, [{ title: "9%" }], ""],
  ["new figures after a minute", "slack", [{}], MINUTE_MS, [{ title: "9%" }], "refresh"],
  ["a second alert of the incident", "slack", [{}], 0, [{}, second], "joined refresh"],
  ["a higher severity", "slack", [{}], 0, [critical], "escalated refresh"],
  ["a higher severity under a silence", "slack", [{}], 0, [{ ...critical, ...silenced }], "refresh"],
  ["a lower severity", "slack", [critical], 0, [{}], "refresh"],
  ["an acknowledgement", "slack", [{}], 0, [acknowledged], "acknowledged refresh"],
  ["a second acknowledgement", "slack", [takenBy("a")], 0, [takenBy("a", "b")], "acknowledged refresh"],
  ["a critical alert within four hours", "slack", [critical], 4 * HOUR_MS - 1, [critical], ""],
  ["a critical alert after four hours", "slack", [critical], 4 * HOUR_MS, [critical], "reminder refresh"],
  ["one that has stood for a day", "slack", [critical], 24 * HOUR_MS, [{ ...critical, standing: true }], ""],
  ["the end of one alert of two", "slack", [{}, second], 0, [resolved, second], "refresh"],
  ["the end of the last alert", "slack", [{}], 0, [resolved], "resolved refresh"],
  ["a warning", "pagerduty", [], 0, [{}], ""],
  ["a warning that turns critical", "pagerduty", [{}], 0, [critical], "opened"],
  ["the end of a page that is no longer routed there", "pagerduty", [critical], 0, [resolved], "resolved"],
  ["four more hours", "pagerduty", [critical], 4 * HOUR_MS, [critical], ""],
  ["a minute without change", "alertmanager", [{}], MINUTE_MS, [{}], "refresh"],
])("%s, for %s", (_, name, before, waitMs, after, sent) => {
  const plan = planner(name);
  plan(0, before);
  plan(0, before);
  expect(
    plan(waitMs, after)
      .flatMap(({ reasons }) => reasons)
      .join(" "),
  ).toBe(sent);
  expect(plan(waitMs, after)).toEqual([]);
});

test("a reply names all who have acknowledged, since two can come before the first is sent", () => {
  const plan = planner("slack");
  plan(0, [{}]);
  const [{ notice }] = plan(1, [takenBy("a", "b")]);
  const delivery = newDelivery({ destination: "slack", subject: "a1", sequence: 2, reason: "acknowledged" }, START);
  expect(updateMessage(notice, delivery).text).toBe("👀 Acknowledged by a, b.");
});

test("an acknowledged incident gets no reminder, and one that comes back is reopened in its thread", () => {
  const plan = planner("slack");
  const timeline: [number, Fields[], string | undefined][] = [
    [0, [critical], "opened"],
    [1, [{ ...critical, ...acknowledged }], "acknowledged"],
    [9, [{ ...critical, ...acknowledged }], undefined],
    [10, [resolved], "resolved"],
    [11, [resolved, second], "reopened"],
  ];
  for (const [hour, alerts, reason] of timeline) expect(plan(hour * HOUR_MS, alerts)[0]?.reasons[0]).toBe(reason);
});

test("a storm becomes one digest, within Slack's limits, and a later alert has its own thread again", () => {
  const plan = planner("slack", { storm: { threads: 2 } });
  const messageOf = (notice: Notice) =>
    alertMessage(notice, { publicUrl: "https://nines.example", hasTracker: false }, { hasButtons: false });
  const alerts = Array.from({ length: 200 }, (_, n) => ({
    id: `a${n}`,
    title: `tool ${n} fails`,
    ...(n === 150 && critical),
  }));
  expect(plan(0, alerts.slice(0, 160)).map(({ notice }) => messageOf(notice).text)).toEqual([
    "🔴 tool 150 fails",
    "🟠 tool 0 fails",
    "🟠 An alert storm: 158 more problems, 158 still firing",
  ]);
  const grown = plan(MINUTE_MS, alerts).map(({ reasons, notice }) => ({ reasons, ...messageOf(notice) }));
  expect(grown).toMatchObject([
    { reasons: ["refresh"], text: "🟠 An alert storm: 198 more problems, 198 still firing" },
  ]);
  expect(grown.map(({ blocks }) => breaksLimits(blocks))).toEqual([false]);

  const notices = plan(HOUR_MS, [...alerts.map((alert) => ({ ...alert, ...resolved })), { id: "later" }]).map(
    ({ notice }) => notice,
  );
  expect(notices.map(({ reason, thread }) => [reason, thread.isStorm])).toEqual([
    ["resolved", false],
    ["resolved", false],
    ["resolved", true],
    ["opened", false],
  ]);
  const delivery = newDelivery({ destination: "slack", subject: "a1", sequence: 1, reason: "resolved" }, START);
  expect(notices.map((notice) => updateMessage(notice, delivery).text)).toContain(
    "✅ Every problem of this storm is resolved.",
  );
});

test("pages are never folded into a storm", () => {
  const alerts = Array.from({ length: 9 }, (_, n) => ({ id: `a${n}`, ...critical }));
  expect(planner("pagerduty")(0, alerts)).toHaveLength(9);
});
