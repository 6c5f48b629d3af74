import { z } from "zod";
import { stableId } from "../shared/digest.ts";
import { UserError } from "../shared/errors.ts";
import { DAY_MS, iso } from "../shared/time.ts";
import { type Matchable, type Matchers, matchersSchema, matchesAlert } from "./matchers.ts";
import type { RecordKind } from "./record-kind.ts";

/** A silence that outlives the people who remember it is an alert rule deleted by accident. */
const MAX_SILENCE_DAYS = 366;

export const silenceSchema = z.object({
  id: z.string(),
  matchers: matchersSchema,
  startsAt: z.iso.datetime(),
  endsAt: z.iso.datetime(),
  author: z.string(),
  reason: z.string(),
});
export type Silence = z.infer<typeof silenceSchema>;

/** Ordered by its end, so `list(SILENCE, { from: now })` gives those that are not over. */
export const SILENCE: RecordKind<Silence> = {
  name: "silence",
  schema: silenceSchema,
  id: ({ id }) => id,
  time: ({ endsAt }) => Date.parse(endsAt),
};

export interface SilenceRequest {
  matchers: Matchers;
  startsAt?: number | undefined;
  endsAt: number;
  author: string;
  reason: string;
}

export function createSilence(request: SilenceRequest, now: number): Silence {
  const { matchers, startsAt = now, endsAt, author, reason } = request;
  if (Object.values(matchers).every((pattern) => pattern === undefined)) {
    throw new UserError("A silence needs a matcher. To silence everything, match the kind *.");
  }
  if (endsAt <= Math.max(startsAt, now)) throw new UserError("A silence must end in the future, and after it starts.");
  if (endsAt > now + MAX_SILENCE_DAYS * DAY_MS) {
    throw new UserError(`A silence must end within ${MAX_SILENCE_DAYS} days.`);
  }
  const id = stableId(JSON.stringify(matchers), startsAt, endsAt, author);
  return { id, matchers, startsAt: iso(startsAt), endsAt: iso(endsAt), author, reason };
}

export function endSilence(silence: Silence, now: number): Silence {
  const notAfterNow = (time: string): string => iso(Math.min(Date.parse(time), now));
  return { ...silence, startsAt: notAfterNow(silence.startsAt), endsAt: notAfterNow(silence.endsAt) };
}

/** The silence that keeps this alert quiet at `now`; of several, the one that lasts longest. */
export function silenceOf(alert: Matchable, silences: readonly Silence[], now: number): Silence | undefined {
  return silences
    .filter(({ startsAt, endsAt }) => Date.parse(startsAt) <= now && now < Date.parse(endsAt))
    .filter(({ matchers }) => matchesAlert(matchers, alert))
    .sort((a, b) => b.endsAt.localeCompare(a.endsAt))[0];
}
