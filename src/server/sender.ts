import type { FastifyRequest } from "fastify";
import type { Sender } from "../intake/clock-correction.ts";
import { readTime } from "../intake/tidy/times.ts";
import { SENT_AT_HEADER } from "../sdk/transport.ts";

/** A header that cannot be read is ignored, since the events are good without it. */
export function senderOf({ ip, headers }: FastifyRequest): Sender {
  const header = headers[SENT_AT_HEADER];
  const { iso } = header === undefined ? {} : readTime(header);
  return { address: ip, sentAt: iso === undefined ? undefined : Date.parse(iso) };
}
