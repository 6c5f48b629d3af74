import { z } from "zod";
import { stableId } from "../shared/digest.ts";
import { UserError } from "../shared/errors.ts";
import { DAY_MS, iso, MINUTE_MS } from "../shared/time.ts";
import type { Alert } from "./alert.ts";
import { causeOf } from "./incident.ts";
import { MATCHED_FIELDS, matchersFor, matchersSchema, matchesAlert } from "./matchers.ts";
import type { RecordKind } from "./record-kind.ts";

/** A silence that outlives the people who remember it is an alert rule deleted by accident. */
const MAX_SILENCE_DAYS = 366;
/** A request that differs from a running silence by less than this is the same one again, as from a double click. */
const SAME_REQUEST_MS = MINUTE_MS;

export const silenceSchema = z.object({
  id: z.string(),
  matchers: matchersSchema,
  startsAt: z.iso.datetime(),
  endsAt: z.iso.datetime(),
  author: z.string(),
  reason: z.string(),
  incidentId: z
    .string()
    .optional()
    .describe("The incident that it covers. Its matchers then only say what that was about"),
  groupId: z.string().optional().describe("That incident's error, which it also covers in a later incident"),
  endedBy: z.string().optional().describe("Who ended it early"),
});
export type Silence = z.infer<typeof silenceSchema>;

/** Ordered by its end, so `list(SILENCE, { from: now })` gives those that are not over. */
export const SILENCE: RecordKind<Silence> = {
  name: "silence",
  schema: silenceSchema,
  id: ({ id }) => id,
  time: ({ endsAt }) => Date.parse(endsAt),
};

export interface SilenceRequest extends Pick<Silence, "matchers" | "incidentId" | "groupId"> {
  startsAt?: number | undefined;
  endsAt: number;
  author: string;
  reason: string;
}

/** What a silence of this alert's whole incident is about. */
export function incidentTarget(alert: Alert): Pick<Silence, "matchers" | "incidentId" | "groupId"> {
  return { matchers: matchersFor(alert), incidentId: alert.incidentId, groupId: causeOf(alert)?.id };
}

const purposeOf = ({ matchers, incidentId, author, reason }: Omit<SilenceRequest, "startsAt" | "endsAt">): string =>
  JSON.stringify([incidentId ?? MATCHED_FIELDS.map((field) => matchers[field]), author, reason]);

/** An `earlier` one, if this only repeats it. Two copies of a request that race each other get one id. */
export function createSilence(request: SilenceRequest, earlier: readonly Silence[], now: number): Silence {
  const { startsAt = now, endsAt, ...details } = request;
  if (Object.values(details.matchers).every((pattern) => pattern === undefined)) {
    throw new UserError("A silence needs a matcher. To silence everything, match the kind *.");
  }
  if (endsAt <= Math.max(startsAt, now)) throw new UserError("A silence must end in the future, and after it starts.");
  if (endsAt > now + MAX_SILENCE_DAYS * DAY_MS) {
    throw new UserError(`A silence must end within ${MAX_SILENCE_DAYS} days.`);
  }
  const alike = earlier.filter((one) => purposeOf(one) === purposeOf(request));
  const isNear = (time: string, asked: number): boolean =>
    Math.abs(Math.max(Date.parse(time), now) - Math.max(asked, now)) < SAME_REQUEST_MS;
  const repeated = alike.find(
    (one) => Date.parse(one.endsAt) > now && isNear(one.startsAt, startsAt) && isNear(one.endsAt, endsAt),
  );
  const id = stableId(
    purposeOf(request),
    alike.length,
    request.startsAt ?? null,
    Math.round((endsAt - startsAt) / MINUTE_MS),
  );
  return repeated ?? { id, ...details, startsAt: iso(startsAt), endsAt: iso(endsAt) };
}

export function endSilence(silence: Silence, now: number, endedBy?: string): Silence {
  if (Date.parse(silence.endsAt) <= now) return silence;
  return { ...silence, startsAt: iso(Math.min(Date.parse(silence.startsAt), now)), endsAt: iso(now), endedBy };
}

/** Whether the silence is about this alert, whenever it runs. */
export function isCoveredBy(alert: Alert, { matchers, incidentId, groupId, startsAt }: Silence): boolean {
  if (incidentId === alert.incidentId) return true;
  // Another incident is covered only if it is the same fault again.
  if (incidentId !== undefined) return causeOf(alert)?.id === groupId && (!!groupId || matchesAlert(matchers, alert));
  // One made during the problem follows its alert. An older one for a tool must not hide an outage that starts there.
  const earlier = startsAt < alert.since ? [] : alert.earlierExtents.filter(({ until }) => startsAt <= until);
  return [alert, ...earlier].some(({ tool, model }) => matchesAlert(matchers, { ...alert, tool, model }));
}

/** The silence that keeps this alert quiet at `now`; of several, the one that lasts longest. */
export function silenceOf(alert: Alert, silences: readonly Silence[], now: number): Silence | undefined {
  return silences
    .filter(({ startsAt, endsAt }) => Date.parse(startsAt) <= now && now < Date.parse(endsAt))
    .filter((silence) => isCoveredBy(alert, silence))
    .sort((a, b) => b.endsAt.localeCompare(a.endsAt))[0];
}
