import { truncate } from "../../shared/format.ts";
import type { Destination } from "../destination.ts";
import { linkTo } from "../links.ts";
import { postJson } from "../outbox/post-json.ts";
import { RefusedError, SetupError } from "../outbox/send-errors.ts";
import { reveal, type Secret } from "../secret.ts";
import { detailsOf, labelsOf, TEST_TITLE } from "./page-text.ts";

const MEND = "Use the integration key of an Events API v2 integration, and the API address of its region.";

export function pagerDuty(name: string, settings: { routingKey: Secret; apiUrl: string }): Destination {
  async function enqueue(event: object, now: number): Promise<void> {
    const body = JSON.stringify({ routing_key: reveal(settings.routingKey), ...event });
    await postJson({ url: `${settings.apiUrl}/v2/enqueue`, body, mend: MEND }, now).catch((failure: unknown) => {
      // A wrong key is answered with 400, like a wrong event.
      const isKey = failure instanceof RefusedError && /routing.key/i.test(failure.message);
      throw isKey ? new SetupError(failure.message, MEND) : failure;
    });
  }

  return {
    name,
    // An integration key takes about 120 events a minute.
    spacingMs: 500,
    isChat: false,
    reasons: ["opened", "reopened", "escalated", "acknowledged", "resolved"],
    onlyWhileFiring: ["opened", "reopened", "escalated"],
    async send({ reason, thread, alerts: [alert] }, { runtime, delivery, now }) {
      const dedup_key = `toolnines/${delivery.subject}`;
      if (reason === "acknowledged" || reason === "resolved") {
        await enqueue({ dedup_key, event_action: reason === "resolved" ? "resolve" : "acknowledge" }, now);
        return [];
      }
      const href = linkTo(runtime.config, "alerts", alert.id);
      const payload = {
        summary: truncate(alert.title, 1024),
        source: `${alert.service}/${alert.environment}`,
        severity: thread.severities.at(-1) ?? alert.severity,
        timestamp: alert.firedAt,
        custom_details: { ...labelsOf(alert), ...detailsOf(alert) },
      };
      await enqueue(
        { dedup_key, event_action: "trigger", payload, links: href ? [{ href, text: "Open in toolnines" }] : [] },
        now,
      );
      return [];
    },
    async test(now) {
      const dedup_key = `toolnines/test-${now}`;
      await enqueue(
        { dedup_key, event_action: "trigger", payload: { summary: TEST_TITLE, source: "toolnines", severity: "info" } },
        now,
      );
      await enqueue({ dedup_key, event_action: "resolve" }, now);
      return "triggered an info event, and resolved it";
    },
  };
}
