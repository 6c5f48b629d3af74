import { linkTo } from "../../model/links.ts";
import { postJson } from "../../outbox/http.ts";
import { reveal, secretSchema } from "../../outbox/secret.ts";
import { iso, MINUTE_MS } from "../../shared/time.ts";
import { detailsOf } from "../alert-fields.ts";
import { defineDestination, TEST_TITLE } from "../destination.ts";
import { isFiring } from "../priority.ts";

/** Alertmanager ends an alert that is not sent again in time. This outlasts a restart of ours. */
const VALID_FOR_MS = 15 * MINUTE_MS;
const REMEDY = "Check Alertmanager's URL, which should not end in /api/v2, and the user and password in it.";

export const alertmanager = defineDestination({
  type: "alertmanager",
  fields: { url: secretSchema.describe("Such as http://alertmanager:9093; it may hold user:password@") },
  variables: { url: "ALERTMANAGER_URL" },
  create({ url }) {
    const post = (alerts: object[]) => postJson(`${reveal(url).replace(/\/+$/, "")}/api/v2/alerts`, alerts, REMEDY);
    return {
      spacingMs: 200,
      // Alertmanager forgets its alerts when it restarts, so this also brings them back.
      keepAliveMs: MINUTE_MS,
      reasons: ["opened", "reopened", "escalated", "resolved", "refresh"],
      async send({ thread, alerts }, context) {
        const { delivery, now } = context;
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
            generatorURL: linkTo(context, "alerts", leading.id),
          };
        });
        await post(posted);
        return [];
      },
      async test(now) {
        const labels = { alertname: "toolnines_test", severity: "info" };
        const times = { startsAt: iso(now), endsAt: iso(now + MINUTE_MS) };
        await post([{ labels, annotations: { summary: TEST_TITLE }, ...times }]);
        return "posted an info alert, which ends in a minute";
      },
    };
  },
});
