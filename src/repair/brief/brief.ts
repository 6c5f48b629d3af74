import { z } from "zod";
import { modelCallEvidence, modelCallEvidenceSchema } from "../../alerts/model-call-evidence.ts";
import { ownFrames } from "../../classify/stack.ts";
import { ALERT, type Alert, alertSchema, severityRank } from "../../model/alert.ts";
import { problemSchema, type Repair } from "../../model/repair.ts";
import { sliceText } from "../../model/repair-slice.ts";
import { groupBy } from "../../shared/group-by.ts";
import { ALL_TIME, DAY_MS, iso } from "../../shared/time.ts";
import { askingOnce } from "../../store/cached-reads.ts";
import { listFailures, listSessionCalls, storedCallSchema } from "../../store/calls.ts";
import { type Cell, failuresOf } from "../../store/repair-evidence.ts";
import { countsOf, sum } from "../counts.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { drawCalls, measureExposure } from "../investigate.ts";
import { lastFailureOf, measureOf, measurePast, type PastTraffic } from "../measure.ts";
import { targetOf } from "../problems.ts";
import { reproductionOf, reproductionSchema } from "../reproduce/reproduction.ts";
import { sliceOfAlerts } from "../verify/verify.ts";
import { costPartSchema, readCostPart } from "./cost.ts";
import { definitionByAlerts, definitionOfFixed } from "./definition-of-fixed.ts";
import { differenceSchema, differencesBetween } from "./differences.ts";
import { ofIncident, pickExamples } from "./examples.ts";
import { findLatestIncident, type Incident, readIncident, releaseOfAlert, releaseSchema } from "./incident.ts";

type Dependencies = Pick<RepairDependencies, "store" | "config" | "redactStored" | "clock">;

const FAILURES_READ = 300;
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
  release: releaseSchema.nullable().describe("The release that brought it. Null unless the traffic shows one."),
  slice: z.string().nullable().describe("The calls in which it lives, such as os=win32. Null when that is any call."),
  reopenedBecause: z.string().nullable().describe("Why the last fix did not count"),
  frame: z.string().nullable().describe("The innermost frame of the harness's own code"),
  samples: z.array(storedCallSchema).describe("Failing calls of the latest incident that are unlike each other"),
  callsBefore: z.array(storedCallSchema).describe("The calls just before the first sample, in its session"),
  differences: z.array(differenceSchema),
  compared: z
    .object({ failing: z.number(), succeeding: z.number() })
    .describe("The calls that `differences` rests on, one from a session"),
  modelCalls: modelCallEvidenceSchema.nullable().describe("For a problem in the requests to a model"),
  reproduction: reproductionSchema,
  fixedMeans: z.string(),
  ...costPartSchema.shape,
});
export type Brief = z.infer<typeof briefSchema>;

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
  dependencies: Dependencies,
  repair: Repair,
  incident: Incident | undefined,
): Promise<Pick<Brief, "samples" | "callsBefore" | "differences" | "compared" | "reproduction">> {
  const { redactStored } = dependencies;
  if (!incident) {
    const compared = { failing: 0, succeeding: 0 };
    return { samples: [], callsBefore: [], differences: [], compared, reproduction: reproductionOf([], redactStored) };
  }
  const { db } = dependencies.store;
  const { failing, succeeding } = await drawCalls(dependencies, repair, incident.range);
  const filter = failuresOf(targetOf(repair), incident.range);
  const stored = repair.errorClass === null ? [] : await listFailures(db, filter, { limit: FAILURES_READ, offset: 0 });
  const failures = ofIncident(stored, incident.marks);
  const samples = pickExamples(failures);
  const found = {
    samples,
    differences: differencesBetween(failing, succeeding),
    compared: { failing: failing.length, succeeding: succeeding.length },
    reproduction: reproductionOf(failures, redactStored),
  };
  const [newest] = samples;
  if (!newest) return { ...found, callsBefore: [] };

  const at = Date.parse(newest.time);
  const dayBefore = { from: Math.max(0, at - DAY_MS), to: at + 1 };
  const earlier = await listSessionCalls(db, newest.sessionId, { limit: 10_000, offset: 0 }, dayBefore);
  const position = earlier.findIndex(({ id }) => id === newest.id);
  const callsBefore = earlier.slice(Math.max(0, position - CALLS_BEFORE), Math.max(0, position));
  return { ...found, callsBefore };
}

/** Read afresh from the calls each time, so that it never holds what has been erased. */
export async function buildBrief(given: Dependencies, repair: Repair): Promise<Brief> {
  const dependencies = { ...given, store: { ...given.store, db: askingOnce(given.store.db) } };
  const { store, config, redactStored } = dependencies;
  const { verification } = config.repair;
  const allAlerts = await store.records.list(ALERT, { ids: repair.alertIds });
  const alerts = latestIncident(allAlerts);
  const measure = measureOf(store.db, repair);
  const past = measure && (await measurePast(measure, repair, ALL_TIME.to));
  const range = past && (await findLatestIncident(store.db, repair, past, alerts));
  async function readFault() {
    // Once it is closed, the brief states the test that is being applied.
    const exposure =
      past && ((repair.verification && repair.exposure) || (await measureExposure(dependencies, repair, past, true)));
    const slice = exposure?.slice ?? sliceOfAlerts(allAlerts);
    const incident =
      measure && past && range && (await readIncident(store.db, repair, { measure, past, slice, range }));
    return { exposure, slice, incident, calls: await readCalls(dependencies, repair, incident) };
  }
  const [{ exposure, slice, incident, calls }, costs] = await Promise.all([
    readFault(),
    readCostPart(store.db, repair, range, dependencies.clock()),
  ]);
  const [frame] = ownFrames(calls.samples.find(({ error }) => error?.stack)?.error?.stack ?? "");
  const place = frame && `${frame.file}${frame.line ? `:${frame.line}` : ""}`;
  const reopening = repair.state === "open" ? repair.history.findLast(({ event }) => event === "reopened") : undefined;
  // Parsing drops the fields of a repair and of an alert that are no part of a brief.
  const brief = briefSchema.parse({
    problem: repair,
    spell: past ? episodeOf(past, repair.since) : null,
    baseline: countsOf(past?.usual ?? []),
    byModel: sharesBy(past?.episode ?? [], "model"),
    byVersion: sharesBy(past?.episode ?? [], "version"),
    alerts: alerts.slice(0, ALERTS_SHOWN),
    release: incident ? incident.release : await releaseOfAlert(store.db, repair, alerts[0]),
    slice: sliceText(slice) || null,
    reopenedBecause: reopening?.text ?? null,
    frame: frame ? [frame.function, place].filter(Boolean).join(" at ") : null,
    ...calls,
    modelCalls: incident ? await modelCallEvidence(store.db, repair, incident.range) : null,
    fixedMeans:
      past && exposure
        ? definitionOfFixed(repair, past, exposure, verification)
        : definitionByAlerts(slice, verification),
    ...costs,
  } satisfies Brief);
  return redactStored(brief);
}
