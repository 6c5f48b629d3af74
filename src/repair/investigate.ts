import type { Repair } from "../model/repair.ts";
import type { Exposure } from "../model/repair-exposure.ts";
import { ceilTo, floorTo, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { countByStep } from "../store/repair-evidence.ts";
import { type CallTraits, countBySlice, type SliceCell, sampleCalls } from "../store/repair-slices.ts";
import { findSlice, type Sample } from "./brief/differences.ts";
import { findIncidentRange } from "./brief/incident-range.ts";
import { sum } from "./counts.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { callRowsOf, failingRowsOf, lastFailureOf, measureOf, type PastTraffic } from "./measure.ts";
import { mustVanish, targetOf } from "./problems.ts";
import { exposureOf, fromTotals } from "./verify/exposure.ts";
import { versionsThatMayBeFixed } from "./verify/versions.ts";

type Dependencies = Pick<RepairDependencies, "store" | "config" | "redactStored">;

const MAX_STEPS = 500;
const MINUTES_COMPARED = 40;
/** Keeps the query's parameter small. */
const MAX_VERSIONS = 100;

/** The part of the range in which the problem stands out. */
export async function incidentIn(db: Database, repair: Repair, range: TimeRange): Promise<TimeRange> {
  if (repair.errorClass === null || range.from >= range.to) return range;
  const stepMs = ceilTo((range.to - range.from) / MAX_STEPS, MINUTE_MS);
  const steps = (await countByStep(db, targetOf(repair), range, stepMs)).map(({ step, calls, sessions }) => {
    const from = range.from + step * stepMs;
    return { from, to: Math.min(range.to, from + stepMs), calls, failures: sessions };
  });
  return findIncidentRange(steps) ?? range;
}

/** The episode up to its last failure. */
export const activeRange = ({ range, episode }: PastTraffic): TimeRange => ({
  from: range.from,
  to: Math.max(range.from, ceilTo(lastFailureOf(episode) + 1, MINUTE_MS)),
});

/** Successes are drawn from beside the failures, or what differs would be the time and not the cause. */
function minutesAround(failures: readonly { at: number }[]): number[] {
  const minutes = [...new Set(failures.map(({ at }) => floorTo(at, MINUTE_MS)))];
  const stride = Math.ceil(minutes.length / MINUTES_COMPARED);
  return minutes
    .filter((_, index) => index % stride === 0)
    .flatMap((minute) => [minute - MINUTE_MS, minute, minute + MINUTE_MS]);
}

/** One failing call from each session of the range, and the successes to compare them with. */
export async function drawCalls(
  { store: { db }, redactStored }: Dependencies,
  repair: Repair,
  range: TimeRange,
): Promise<Sample> {
  const rows = callRowsOf(repair);
  const failing = await sampleCalls(db, await failingRowsOf(db, repair, range), { of: "failures", range });
  if (failing.length === 0) return { failing, succeeding: [], succeedingOnFailingVersions: [] };
  const versions = [...new Set(failing.map(({ harnessVersion }) => harnessVersion ?? ""))].slice(0, MAX_VERSIONS);
  const beside = { from: Math.max(0, range.from - MINUTE_MS), to: range.to };
  const draw = { of: "successes", range: beside, minutes: minutesAround(failing) } as const;
  const succeeding = await sampleCalls(db, rows, draw);
  // A canary has too few of all calls to be judged from that draw.
  const isMixed = succeeding.some(({ harnessVersion }) => !versions.includes(harnessVersion ?? ""));
  const onFailingVersions = isMixed ? await sampleCalls(db, rows, { ...draw, versions }) : succeeding;
  // In a sentence, a label's name no longer marks its value as a secret.
  const redacted = (call: CallTraits): CallTraits => ({
    ...call,
    ...redactStored({ labels: call.labels, experiments: call.experiments }),
  });
  return {
    failing: failing.map(redacted),
    succeeding: succeeding.map(redacted),
    succeedingOnFailingVersions: onFailingVersions.map(redacted),
  };
}

/**
 * Where the fault lives, and how those calls fared. The stored answer stands until the episode's calls change. With
 * `isForBrief` it has only what states the test, for which the totals mostly do, and a week of single calls is not read.
 */
export async function measureExposure(
  dependencies: Dependencies,
  repair: Repair,
  past: PastTraffic,
  isForBrief = false,
): Promise<Exposure> {
  const { db } = dependencies.store;
  const { ignoreLabels } = dependencies.config.repair.verification;
  const measuredOnCalls = sum(past.episode, "calls");
  const stored = repair.exposure;
  const isIgnored = (name: string): boolean => ignoreLabels.includes(name);
  const namesIgnored = stored?.slice.some((one) => "anyOf" in one && isIgnored(one.anyOf[0]?.dimension ?? ""));
  if (stored?.measuredOnCalls === measuredOnCalls && !namesIgnored) return stored;

  const isRate = !mustVanish(repair, past.usual);
  const active = activeRange(past);
  const incident = await incidentIn(db, repair, active);
  const sample = await drawCalls(dependencies, repair, incident);
  if (sample.failing.length === 0) {
    const totals = { episode: fromTotals(past.episode), usual: fromTotals(past.usual), untouched: undefined };
    return { ...(stored && !namesIgnored ? stored : exposureOf([], totals, isRate)), measuredOnCalls };
  }
  const kept = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).filter(([name]) => !isIgnored(name)));
  const failing = sample.failing.map((call) => ({
    ...call,
    labels: kept(call.labels),
    experiments: kept(call.experiments),
  }));
  const slice = findSlice({ ...sample, failing });
  const count = (range: TimeRange): Promise<SliceCell[]> => countBySlice(db, callRowsOf(repair), slice, range);
  const isSliced = slice.length > 0;
  const totalsIn = async (range: TimeRange): Promise<SliceCell[]> =>
    fromTotals((await measureOf(db, repair)?.(range)) ?? []);
  const [usual, during, quiet] = await Promise.all([
    isForBrief && !(isSliced && isRate) ? [] : count(past.usualRange),
    isForBrief && isRate && !isSliced ? totalsIn(incident) : count(isRate ? incident : active),
    // A bug that went quiet without a fix needs more quiet to prove one, so the calls since its last failure count.
    isRate ? [] : count({ from: active.to, to: past.range.to }),
  ]);
  const attempts = [...versionsThatMayBeFixed(past.before, past.before), ...repair.disprovedVersions];
  const untouched = [...usual, ...during].filter(({ version }) => version === "" || !attempts.includes(version));
  const cells = {
    episode: [...during, ...quiet],
    usual: isSliced && usual.length > 0 ? usual : fromTotals(past.usual),
    untouched: isForBrief ? undefined : untouched,
  };
  return { ...exposureOf(slice, cells, isRate), measuredOnCalls };
}
