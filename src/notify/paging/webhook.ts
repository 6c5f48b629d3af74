import { Webhook } from "standardwebhooks";
import { iso, SECOND_MS } from "../../shared/time.ts";
import type { Destination } from "../destination.ts";
import { linkTo } from "../links.ts";
import { postJson } from "../outbox/post-json.ts";
import { SetupError } from "../outbox/send-errors.ts";
import { reveal, type Secret } from "../secret.ts";
import { TEST_TITLE } from "./page-text.ts";

const SECRET_MEND = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';

function signerOf(secret: Secret): Webhook {
  const text = reveal(secret);
  const key = Buffer.from(text.replace(/^whsec_/, ""), "base64");
  if (`whsec_${key.toString("base64")}` === text && key.length >= 24 && key.length <= 64) return new Webhook(text);
  throw new SetupError("the secret is not whsec_ and then 24 to 64 bytes in base64", SECRET_MEND);
}

/** Signed as Standard Webhooks says. */
export function webhook(name: string, settings: { url: Secret; secret: Secret }): Destination {
  async function post(
    id: string,
    event: { type: string; timestamp: string; data: object },
    now: number,
  ): Promise<void> {
    const body = JSON.stringify(event);
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": `${Math.floor(now / SECOND_MS)}`,
      "webhook-signature": signerOf(settings.secret).sign(id, new Date(now), body),
    };
    const mend = "Check the webhook's URL, and that the receiver has the same secret.";
    await postJson({ url: reveal(settings.url), body, headers, mend }, now);
  }

  return {
    name,
    spacingMs: 200,
    isChat: false,
    reasons: ["opened", "reopened", "escalated", "joined", "acknowledged", "resolved", "repair"],
    async send({ reason, alerts, repairs }, { runtime, delivery, now }) {
      const { id, subject, note, createdAt } = delivery;
      const incident = { incidentId: subject, url: linkTo(runtime.config, "alerts", alerts[0].id) ?? null };
      const event = note
        ? {
            type: "repair.updated",
            data: { ...incident, text: note.text, repair: repairs.find((repair) => repair.id === note.repairId) },
          }
        : { type: `incident.${reason}`, data: { ...incident, alerts } };
      await post(id, { ...event, timestamp: iso(createdAt) }, now);
      return [];
    },
    sendSweep: (sweep, { delivery, now }) =>
      post(delivery.id, { type: "sweep.finished", timestamp: sweep.to, data: sweep }, now),
    async test(now) {
      await post(`test-${now}`, { type: "test", timestamp: iso(now), data: { text: TEST_TITLE } }, now);
      return "posted a signed test event";
    },
  };
}
