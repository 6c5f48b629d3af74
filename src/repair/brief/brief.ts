import { z } from "zod";
import { modelCallEvidence, modelCallEvidenceSchema } from "../../alerts/model-call-evidence.ts";
import { ownFrames } from "../../classify/stack.ts";
import type { RedactStored } from "../../intake/redact-stored.ts";
import { ALERT, type Alert, alertSchema, severityRank } from "../../model/alert.ts";
import { problemSchema, type Repair } from "../../model/repair.ts";
import { groupBy, uniqueBy } from "../../shared/group-by.ts";
import { ALL_TIME, DAY_MS, floorTo, iso, MINUTE_MS } from "../../shared/time.ts";
import { listFailures, listSessionCalls, type StoredCall, storedCallSchema } from "../../store/calls.ts";
import type { Database } from "../../store/database.ts";
import { type CallTraits, type Cell, callsOf, failuresOf, sampleSuccesses } from "../../store/repair-evidence.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { lastFailureOf, measureOf, measurePast, type PastTraffic } from "../measure.ts";
import { targetOf } from "../problems.ts";
import { reproductionOf, reproductionSchema } from "../reproduce/reproduction.ts";
import { sum } from "../verify/assess-fix.ts";
import { definitionOfFixed } from "./definition-of-fixed.ts";
import { differenceSchema, differencesBetween } from "./differences.ts";

const FAILURES_READ = 300;
const MINUTES_COMPARED = 40;
const SAMPLES = 3;
const CALLS_BEFORE = 5;
const ALERTS_SHOWN = 3;

const countsSchema = z.object({ failures: z.number(), calls: z.number() });
const sharesSchema = z.array(countsSchema.extend({ value: z.string() }));

export const briefSchema = z.object({
  problem: problemSchema,
  spell: countsSchema
    .extend({ sessions: z.number(), since: z.iso.datetime(), from: z.iso.datetime(), lastSeen: z.iso.datetime() })
    .nullable()
    .describe("It began at `since`, and is counted from `from`. Null when no failure is stored."),
  baseline: countsSchema.describe("The week before it began"),
  byModel: sharesSchema,
  byVersion: sharesSchema,
  alerts: z.array(
    alertSchema.pick({ id: true, firedAt: true, title: true, summary: true, suspects: true, deploy: true }),
  ),
  frame: z.string().nullable().describe("The innermost frame of the harness's own code"),
  samples: z.array(storedCallSchema).describe("Failing calls that are unlike each other"),
  callsBefore: z.array(storedCallSchema).describe("The calls just before the first sample, in its session"),
  differences: z.array(differenceSchema),
  modelCalls: modelCallEvidenceSchema.nullable().describe("For a problem in the requests to a model"),
  reproduction: reproductionSchema,
  fixedMeans: z.string(),
});
export type Brief = z.infer<typeof briefSchema>;

/** The newest, and then each time the one that shares the least with those chosen. */
function pickDiverse(failures: readonly StoredCall[]): StoredCall[] {
  const facetsOf = (call: StoredCall): string[] => [
    call.sessionId,
    call.model,
    `${call.harnessVersion}`,
    `${call.error?.message}`,
    JSON.stringify(call.arguments),
    `${JSON.stringify(call.argumentShape)}`.replace(/\d+/g, ""),
  ];
  const rest = failures.map((call) => ({ call, facets: facetsOf(call).map((facet, index) => `${index}:${facet}`) }));
  const [seen, chosen] = [new Set<string>(), [] as StoredCall[]];
  while (chosen.length < SAMPLES) {
    const novelty = rest.map(({ facets }) => facets.filter((facet) => !seen.has(facet)).length);
    const max = Math.max(0, ...novelty);
    const next = rest[novelty.indexOf(max)];
    if (!next || max === 0) break;
    chosen.push(next.call);
    for (const facet of next.facets) seen.add(facet);
  }
  return chosen;
}

/** Successes are drawn from beside the failures, or what differs would be the time and not the cause. */
function minutesAround(failures: readonly StoredCall[]): number[] {
  const minutes = [...new Set(failures.map(({ time }) => floorTo(Date.parse(time), MINUTE_MS)))];
  const stride = Math.ceil(minutes.length / MINUTES_COMPARED);
  return minutes
    .filter((_, index) => index % stride === 0)
    .flatMap((minute) => [minute - MINUTE_MS, minute, minute + MINUTE_MS]);
}

function sharesBy(cells: readonly Cell[], field: "model" | "version"): Brief["byModel"] {
  const named = cells.filter((cell) => cell[field]);
  return groupBy(named, (cell) => cell[field])
    .map((own) => ({ value: own[0][field], failures: sum(own, "failures"), calls: sum(own, "calls") }))
    .sort((a, b) => b.failures - a.failures || b.calls - a.calls);
}

/** The most severe and earliest first: the last to fire is mostly an error budget, which says the least about the cause. */
function latestIncident(newestFirst: readonly Alert[]): Alert[] {
  return newestFirst
    .filter(({ incidentId }) => incidentId === newestFirst[0]?.incidentId)
    .sort((a, b) => severityRank(b.severity) - severityRank(a.severity) || a.firedAt.localeCompare(b.firedAt));
}

function episodeOf({ episode, range }: PastTraffic, since: number): Brief["spell"] {
  const failures = sum(episode, "failures");
  if (failures === 0) return null;
  const times = { since: iso(since), from: iso(range.from), lastSeen: iso(lastFailureOf(episode)) };
  return { failures, calls: sum(episode, "calls"), sessions: sum(episode, "sessions"), ...times };
}

async function readCalls(
  db: Database,
  repair: Repair,
  past: PastTraffic | undefined,
  redactStored: RedactStored,
): Promise<Pick<Brief, "samples" | "callsBefore" | "differences" | "reproduction">> {
  const target = targetOf(repair);
  const page = { limit: FAILURES_READ, offset: 0 };
  const failures =
    past && repair.errorClass !== null ? await listFailures(db, failuresOf(target, past.range), page) : [];
  const samples = pickDiverse(failures);
  const reproduction = reproductionOf(failures, redactStored);
  const [newest] = samples;
  if (!newest) return { samples, callsBefore: [], differences: [], reproduction };

  const at = Date.parse(newest.time);
  const dayBefore = { from: Math.max(0, at - DAY_MS), to: at + 1 };
  const earlier = await listSessionCalls(db, newest.sessionId, { limit: 10_000, offset: 0 }, dayBefore);
  const position = earlier.findIndex(({ id }) => id === newest.id);
  const onePerSession = uniqueBy(failures, ({ sessionId }) => sessionId);
  const successes =
    target.tool === null
      ? []
      : await sampleSuccesses(db, callsOf(target, ALL_TIME), minutesAround(onePerSession), FAILURES_READ);
  const callsBefore = earlier.slice(Math.max(0, position - CALLS_BEFORE), Math.max(0, position));
  // A difference is a sentence, in which a label's name no longer marks its value as a secret.
  const redactLabels = (calls: readonly CallTraits[]): CallTraits[] =>
    calls.map((call) => ({ ...call, ...redactStored({ labels: call.labels, experiments: call.experiments }) }));
  return {
    samples,
    callsBefore,
    reproduction,
    differences: differencesBetween(redactLabels(onePerSession), redactLabels(successes)),
  };
}

/** Read afresh from the calls each time, so that it never holds what has been erased. */
export async function buildBrief(
  { store, config, redactStored }: Pick<RepairDependencies, "store" | "config" | "redactStored">,
  repair: Repair,
): Promise<Brief> {
  const measure = measureOf(store.db, repair);
  const past = measure && (await measurePast(measure, repair, ALL_TIME.to));
  const calls = await readCalls(store.db, repair, past, redactStored);
  const [frame] = ownFrames(calls.samples.find(({ error }) => error?.stack)?.error?.stack ?? "");
  const place = frame && `${frame.file}${frame.line ? `:${frame.line}` : ""}`;
  const [episode, usual] = [past?.episode ?? [], past?.usual ?? []];
  // Parsing drops the fields of a repair and of an alert that are no part of a brief.
  const brief = briefSchema.parse({
    problem: repair,
    spell: past ? episodeOf(past, repair.since) : null,
    baseline: { failures: sum(usual, "failures"), calls: sum(usual, "calls") },
    byModel: sharesBy(episode, "model"),
    byVersion: sharesBy(episode, "version"),
    alerts: latestIncident(await store.records.list(ALERT, { ids: repair.alertIds })).slice(0, ALERTS_SHOWN),
    frame: frame ? [frame.function, place].filter(Boolean).join(" at ") : null,
    ...calls,
    modelCalls: past ? await modelCallEvidence(store.db, repair, past.range) : null,
    fixedMeans: definitionOfFixed(repair, past, config.repair.verification),
  } satisfies Brief);
  return redactStored(brief);
}
