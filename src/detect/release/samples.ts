import { sumOf } from "../../shared/group-by.ts";
import { mapInSteps, type Steps } from "../../shared/in-turns.ts";
import { entryOf } from "../../shared/maps.ts";
import { MINUTE_MS } from "../../shared/time.ts";

/** A session's calls are added up for this long, so a replay can look at a release this often. */
export const SAMPLE_MS = 5 * MINUTE_MS;
/** Added to a duration before its logarithm is taken, so that 3 ms is not three times as slow as 1 ms. */
export const LATENCY_OFFSET_MS = 20;

export type Failure = readonly [errorClass: string, groupId: string, hidden?: 0 | 1];

/** One session's calls of one tool and model, in one step of time. */
export interface Sample {
  /** Hashes of the session and of its user, which is 0 when it is not known. */
  session: number;
  user: number;
  /** The mean of the calls' times. */
  time: number;
  calls: number;
  failures: readonly Failure[];
  /** Successes that gave a duration, and the sum of their logarithms. */
  timed: number;
  logMs: number;
  /** Successes that gave the size of their result, and those whose result was empty. */
  sized: number;
  empty: number;
  isBackfill: boolean;
}

/** What calls must have in common to be compared. */
export interface StratumKey {
  /** For a check of model calls, a failure is a call that lost its reasoning or its cache. */
  source: "tools" | "reasoning" | "cache";
  tool: string;
  model: string;
  /** The values of the labels that the settings name. */
  labels: readonly string[];
}

export interface Series extends StratumKey {
  version: string;
  samples: readonly Sample[];
}

/** Counts things once each without a set: one is marked with the number of the last count that met it. */
export interface Marked {
  mark: number;
}

let lastMark = 0;
export const newMark = (): number => ++lastMark;

/** Whether this count has not met it before. */
export function isFirstMet(thing: Marked, mark: number): boolean {
  const isFirst = thing.mark !== mark;
  thing.mark = mark;
  return isFirst;
}

/** An independent observation on one side: a user, since one user's sessions are alike, or else a session. */
export interface Unit extends Marked {
  /** Its place in the list of the count that last met it. */
  place: number;
}

export interface Entry {
  sample: Sample;
  /** The sample's, at hand for sorting and scanning. */
  time: number;
  isRelease: boolean;
  session: Marked;
  unit: Unit;
  /** The unit's calls in the stratum, shared by its entries there. */
  use: { calls: number };
  /** What `use.calls` is once this entry is counted. */
  callsSoFar: number;
}

export interface Stratum extends StratumKey {
  /** The oldest first. */
  entries: readonly Entry[];
}

/** A user who makes this much of the baseline's calls is compared with their own, so each session counts. */
const SHARED_ACCOUNT_SHARE = 0.3;

export function* stratify(release: readonly Series[], baseline: readonly Series[]): Steps<Stratum[]> {
  const shared = sharedAccounts(baseline);
  const strata = new Map<string, StratumKey & { entries: Entry[]; uses: Map<Unit, Entry["use"]> }>();
  for (const side of [release, baseline]) {
    const isRelease = side === release;
    const [sessions, users] = [new Map<number, Marked & { unit: Unit }>(), new Map<number, Unit>()];
    for (const { source, tool, model, labels, samples } of side) {
      const create = () => ({ source, tool, model, labels, entries: [], uses: new Map() });
      const { entries, uses } = entryOf(strata, JSON.stringify([source, tool, model, labels]), create);
      for (const sample of samples) {
        const session = entryOf(sessions, sample.session, newSession);
        const unit = sample.user === 0 || shared.has(sample.user) ? session.unit : entryOf(users, sample.user, newUnit);
        const use = entryOf(uses, unit, newUse);
        entries.push({ sample, time: sample.time, isRelease, session, unit, use, callsSoFar: 0 });
      }
      yield;
    }
  }
  return yield* mapInSteps(strata.values(), ({ uses: _, entries, ...key }) => {
    // Sessions are hashes, so calls that bear the same time are shuffled, and not lined up by version.
    entries.sort((a, b) => a.time - b.time || a.sample.session - b.sample.session);
    for (const entry of entries) {
      entry.use.calls += entry.sample.calls;
      entry.callsSoFar = entry.use.calls;
    }
    return { ...key, entries };
  });
}

const newUnit = (): Unit => ({ mark: 0, place: 0 });
const newSession = (): Marked & { unit: Unit } => ({ mark: 0, unit: newUnit() });
const newUse = (): Entry["use"] => ({ calls: 0 });

/** Ids that stand for a whole fleet, as a service account's does. */
function sharedAccounts(baseline: readonly Series[]): Set<number> {
  const counts = new Map<number, number>();
  for (const { samples } of baseline)
    for (const { user } of samples) if (user !== 0) counts.set(user, (counts.get(user) ?? 0) + 1);
  const total = sumOf(baseline, ({ samples }) => samples.length);
  return new Set([...counts].flatMap(([user, count]) => (count >= SHARED_ACCOUNT_SHARE * total ? [user] : [])));
}

export interface Volume {
  calls: number;
  sessions: number;
  /** Users, and sessions whose user is not known. */
  units: number;
}

export function volumeOf(strata: readonly Stratum[], isCounted: (entry: Entry) => boolean): Volume {
  const [volume, mark] = [{ calls: 0, sessions: 0, units: 0 }, newMark()];
  for (const { entries } of strata) {
    for (const entry of entries) {
      if (!isCounted(entry)) continue;
      volume.calls += entry.sample.calls;
      if (isFirstMet(entry.session, mark)) volume.sessions++;
      if (isFirstMet(entry.unit, mark)) volume.units++;
    }
  }
  return volume;
}

export const ofRelease = ({ isRelease }: Entry): boolean => isRelease;
export const ofBaseline = ({ isRelease }: Entry): boolean => !isRelease;

/** The times of one side's samples, in order. */
export function timesOf(strata: readonly Stratum[], isCounted: (entry: Entry) => boolean): Float64Array {
  const times: number[] = [];
  for (const { entries } of strata) for (const entry of entries) if (isCounted(entry)) times.push(entry.time);
  return Float64Array.from(times).sort();
}
