import { iso, MINUTE_MS } from "../../shared/time.ts";
import type { Destination } from "../destination.ts";
import { linkTo } from "../links.ts";
import { postJson } from "../outbox/post-json.ts";
import { isFiring } from "../prominence.ts";
import { reveal, type Secret } from "../secret.ts";
import { detailsOf, TEST_TITLE } from "./page-text.ts";

/** Alertmanager ends an alert that is not sent again in time. This outlasts a restart of ours. */
const VALID_FOR_MS = 15 * MINUTE_MS;
const MEND = "Check Alertmanager's URL, which should not end in /api/v2, and the user and password in it.";

export function alertmanager(name: string, settings: { url: Secret }): Destination {
  function post(alerts: readonly object[], now: number): Promise<void> {
    const url = `${reveal(settings.url).replace(/\/+$/, "")}/api/v2/alerts`;
    return postJson({ url, body: JSON.stringify(alerts), mend: MEND }, now);
  }

  return {
    name,
    spacingMs: 200,
    isChat: false,
    // Alertmanager forgets its alerts when it restarts, so this also brings them back.
    keepAliveMs: MINUTE_MS,
    reasons: ["opened", "reopened", "escalated", "resolved", "refresh"],
    async send({ thread, alerts }, { runtime, delivery, now }) {
      const [leading] = alerts;
      // Labels are an alert's identity there, so a new severity ends the alert that had the old one.
      const { kind, ...labels } = thread.labels;
      const posted = thread.severities.map((severity) => {
        const isCurrent = isFiring(leading) && severity === thread.severities.at(-1);
        return {
          labels: { alertname: kind, ...labels, severity, incident: delivery.subject },
          annotations: { summary: leading.title, ...detailsOf(leading) },
          startsAt: iso(Math.min(thread.openedAt, now)),
          endsAt: iso(isCurrent ? now + VALID_FOR_MS : now),
          generatorURL: linkTo(runtime.config, "alerts", leading.id),
        };
      });
      await post(posted, now);
      return [];
    },
    async test(now) {
      const labels = { alertname: "toolnines_test", severity: "info" };
      await post(
        [{ labels, annotations: { summary: TEST_TITLE }, startsAt: iso(now), endsAt: iso(now + MINUTE_MS) }],
        now,
      );
      return "posted an info alert, which ends in a minute";
    },
  };
}
