import { Webhook } from "standardwebhooks";
import { linkTo } from "../../model/links.ts";
import { postJson } from "../../outbox/http.ts";
import { reveal, type Secret, secretSchema } from "../../outbox/secret.ts";
import { SetupError } from "../../outbox/send-errors.ts";
import { iso, SECOND_MS } from "../../shared/time.ts";

import { defineDestination, TEST_TITLE } from "../destination.ts";

const REMEDY = "Check the webhook's URL, and that the receiver has the same secret.";
const SECRET_REMEDY = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';

function signerOf(secret: Secret): Webhook {
  const text = reveal(secret);
  const key = Buffer.from(text.replace(/^whsec_/, ""), "base64");
  if (`whsec_${key.toString("base64")}` === text && key.length >= 24 && key.length <= 64) return new Webhook(text);
  throw new SetupError("the secret is not whsec_ and then 24 to 64 bytes in base64", SECRET_REMEDY);
}

/** Signed as Standard Webhooks says. */
export const webhook = defineDestination({
  type: "webhook",
  fields: {
    url: secretSchema.describe("Where to POST each event"),
    secret: secretSchema.describe("whsec_ and then 24 to 64 bytes in base64"),
  },
  variables: { url: "WEBHOOK_URL", secret: "WEBHOOK_SECRET" },
  create({ url, secret }) {
    async function post(id: string, event: { type: string; timestamp: string; data: object }, now: number) {
      const signature = signerOf(secret).sign(id, new Date(now), JSON.stringify(event));
      await postJson(reveal(url), event, REMEDY, {
        "webhook-id": id,
        "webhook-timestamp": `${Math.floor(now / SECOND_MS)}`,
        "webhook-signature": signature,
      });
    }

    return {
      spacingMs: 200,
      reasons: ["opened", "reopened", "escalated", "joined", "acknowledged", "resolved", "repair"],
      async send({ reason, alerts, repairs }, context) {
        const { id, subject, note, createdAt } = context.delivery;
        const incident = { incidentId: subject, url: linkTo(context, "alerts", alerts[0].id) ?? null };
        const event = note
          ? {
              type: "repair.updated",
              data: { ...incident, text: note.text, repair: repairs.find((repair) => repair.id === note.repairId) },
            }
          : { type: `incident.${reason}`, data: { ...incident, alerts } };
        await post(id, { ...event, timestamp: iso(createdAt) }, context.now);
        return [];
      },
      sendSweep: (sweep, { delivery, now }) =>
        post(delivery.id, { type: "sweep.finished", timestamp: sweep.to, data: sweep }, now),
      async test(now) {
        await post(`test-${now}`, { type: "test", timestamp: iso(now), data: { text: TEST_TITLE } }, now);
        return "posted a signed test event";
      },
    };
  },
});
