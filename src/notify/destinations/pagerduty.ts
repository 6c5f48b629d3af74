import { linkTo } from "../../model/links.ts";
import { postJson } from "../../outbox/http.ts";
import { baseUrl, reveal, secretSchema } from "../../outbox/secret.ts";
import { RefusedError, SetupError } from "../../outbox/send-errors.ts";
import { truncate } from "../../shared/format.ts";
import { detailsOf, labelsOf } from "../alert-fields.ts";
import { defineDestination, TEST_TITLE } from "../destination.ts";

const REMEDY = "Use the integration key of an Events API v2 integration, and the API address of its region.";

export const pagerDuty = defineDestination({
  type: "pagerduty",
  fields: {
    routingKey: secretSchema.describe("The integration key of an Events API v2 integration"),
    apiUrl: baseUrl.default("https://events.pagerduty.com").describe("Use events.eu.pagerduty.com in the EU"),
  },
  variables: { routingKey: "PAGERDUTY_ROUTING_KEY", apiUrl: "PAGERDUTY_API_URL" },
  isPager: true,
  create({ routingKey, apiUrl }) {
    async function enqueue(id: string, action: "trigger" | "acknowledge" | "resolve", details = {}): Promise<void> {
      const event = { routing_key: reveal(routingKey), dedup_key: `toolnines/${id}`, event_action: action, ...details };
      await postJson(`${apiUrl}/v2/enqueue`, event, REMEDY).catch((failure: unknown) => {
        // A wrong key is answered with 400, like a wrong event.
        const isKey = failure instanceof RefusedError && /routing.key/i.test(failure.message);
        throw isKey ? new SetupError(failure.message, REMEDY) : failure;
      });
    }

    return {
      // An integration key takes about 120 events a minute.
      spacingMs: 500,
      reasons: ["opened", "reopened", "escalated", "acknowledged", "resolved"],
      onlyWhileFiring: ["opened", "reopened", "escalated"],
      async send({ reason, thread, alerts: [alert] }, context) {
        const { subject } = context.delivery;
        if (reason === "acknowledged" || reason === "resolved") {
          await enqueue(subject, reason === "resolved" ? "resolve" : "acknowledge");
          return [];
        }
        const href = linkTo(context, "alerts", alert.id);
        const payload = {
          summary: truncate(alert.title, 1024),
          source: `${alert.service}/${alert.environment}`,
          severity: thread.severities.at(-1) ?? alert.severity,
          timestamp: alert.firedAt,
          custom_details: { ...labelsOf(alert), ...detailsOf(alert) },
        };
        await enqueue(subject, "trigger", { payload, links: href ? [{ href, text: "Open in toolnines" }] : [] });
        return [];
      },
      async test(now) {
        const payload = { summary: TEST_TITLE, source: "toolnines", severity: "info" };
        await enqueue(`test-${now}`, "trigger", { payload });
        await enqueue(`test-${now}`, "resolve");
        return "triggered an info event, and resolved it";
      },
    };
  },
});
