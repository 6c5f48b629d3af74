import { createHmac, hash, timingSafeEqual } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { createButtons } from "../../notify/slack/buttons.ts";
import { reveal, type Secret } from "../../outbox/secret.ts";
import { POLL_REQUEST } from "../../repair/trackers/tracker-sender.ts";
import { UserError } from "../../shared/errors.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { put } from "../../store/records.ts";
import type { Routes } from "../route.ts";

const BODY_LIMIT = 2 ** 20;
/** Slack's own rule against a request that is recorded and played again. */
const SLACK_TOLERANCE_MS = 5 * MINUTE_MS;

const bytesOf = ({ body }: FastifyRequest): Buffer => (Buffer.isBuffer(body) ? body : Buffer.alloc(0));

function checkSignature(
  secret: Secret | undefined,
  given: unknown,
  prefix: string,
  ...signed: (string | Buffer)[]
): void {
  if (!secret) throw new UserError("This webhook is off, since no secret is set for it", 404);
  const hmac = createHmac("sha256", reveal(secret));
  for (const part of signed) hmac.update(part);
  // Digests have one length, which the comparison needs.
  const digest = (text: string): Buffer => hash("sha256", text, "buffer");
  if (!timingSafeEqual(digest(`${given}`), digest(prefix + hmac.digest("hex"))))
    throw new UserError("The signature does not match", 401);
}

function slackPayload(body: Buffer): unknown {
  try {
    return JSON.parse(new URLSearchParams(body.toString()).get("payload") ?? "null");
  } catch {
    throw new UserError("The payload is not JSON");
  }
}

export const webhookRoutes: Routes = (app, runtime) => {
  const { config, clock, store } = runtime;
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer", bodyLimit: BODY_LIMIT }, (_, body, done) => done(null, body));
  const options = (summary: string) => ({
    config: { access: "signed" as const },
    schema: { summary, response: { 200: z.object({}) } },
  });

  const buttons = createButtons(runtime);
  app.addHook("onClose", () => buttons.finish());
  app.post("/webhooks/slack", options("Slack's buttons"), async (request) => {
    const [timestamp, body] = [request.headers["x-slack-request-timestamp"], bytesOf(request)];
    checkSignature(
      config.notify.slack.signingSecret,
      request.headers["x-slack-signature"],
      "v0=",
      `v0:${timestamp}:`,
      body,
    );
    const isFresh = Math.abs(clock() - Number(timestamp) * SECOND_MS) <= SLACK_TOLERANCE_MS;
    if (!isFresh) throw new UserError("The request is over five minutes old, or this machine's clock is off", 401);
    await buttons.press(slackPayload(body));
    return {};
  });

  const trackers = [
    { name: "github", header: "x-hub-signature-256", prefix: "sha256=" },
    { name: "linear", header: "linear-signature", prefix: "" },
  ] as const;
  for (const { name, header, prefix } of trackers) {
    app.post(
      `/webhooks/${name}`,
      options("Has the tracker's issues read now, and not at the next poll"),
      async (request) => {
        checkSignature(config.repair[name].webhookSecret, request.headers[header], prefix, bytesOf(request));
        await store.records.save(put(POLL_REQUEST, { id: name, at: clock() }));
        return {};
      },
    );
  }
};
