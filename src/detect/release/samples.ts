import { sumOf } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import { MINUTE_MS } from "../../shared/time.ts";

/** A session's calls are added up for this long, so a replay can look at a release this often. */
export const SAMPLE_MS = 5 * MINUTE_MS;
/** Added to a duration before its logarithm is taken, so that 3 ms is not three times as slow as 1 ms. */
export const LATENCY_OFFSET_MS = 20;

export type Failure = readonly [errorClass: string, groupId: string];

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

export interface Entry {
  sample: Sample;
  isRelease: boolean;
  /** Shared by its entries in one stratum. One user's sessions are alike, so they count as one, with the user's id. */
  session: { id: number; calls: number };
  /** What `session.calls` is once this entry is counted. */
  callsSoFar: number;
}

export interface Stratum extends StratumKey {
  /** The oldest first. */
  entries: readonly Entry[];
}

/** A user who makes this much of the baseline's calls is compared with their own, so each session counts. */
const SHARED_ACCOUNT_SHARE = 0.3;

export function stratify(release: readonly Series[], baseline: readonly Series[]): Stratum[] {
  const shared = sharedAccounts(baseline);
  const strata = new Map<string, StratumKey & { entries: Entry[]; sessions: Map<number, Entry["session"]> }>();
  for (const side of [release, baseline]) {
    const isRelease = side === release;
    for (const { source, tool, model, labels, samples } of side) {
      const create = () => ({ source, tool, model, labels, entries: [], sessions: new Map() });
      const { entries, sessions } = entryOf(strata, JSON.stringify([source, tool, model, labels]), create);
      for (const sample of samples) {
        const id = sample.user === 0 || shared.has(sample.user) ? sample.session : sample.user;
        const session = entryOf(sessions, isRelease ? id : ~id, () => ({ id, calls: 0 }));
        entries.push({ sample, isRelease, session, callsSoFar: 0 });
      }
    }
  }
  return [...strata.values()].map(({ sessions: _, entries, ...key }) => {
    // Sessions are hashes, so calls that bear the same time are shuffled, and not lined up by version.
    entries.sort((a, b) => a.sample.time - b.sample.time || a.sample.session - b.sample.session);
    for (const entry of entries) {
      entry.session.calls += entry.sample.calls;
      entry.callsSoFar = entry.session.calls;
    }
    return { ...key, entries };
  });
}

/** Ids that stand for a whole fleet, as a service account's does. */
function sharedAccounts(baseline: readonly Series[]): Set<number> {
  const counts = new Map<number, number>();
  for (const { samples } of baseline) for (const { user } of samples) counts.set(user, (counts.get(user) ?? 0) + 1);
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
  const [sessions, units] = [new Set<number>(), new Set<number>()];
  let calls = 0;
  for (const { entries } of strata) {
    for (const entry of entries) {
      if (!isCounted(entry)) continue;
      calls += entry.sample.calls;
      sessions.add(entry.sample.session);
      units.add(entry.session.id);
    }
  }
  return { calls, sessions: sessions.size, units: units.size };
}

export const ofRelease = ({ isRelease }: Entry): boolean => isRelease;
export const ofBaseline = ({ isRelease }: Entry): boolean => !isRelease;

/** The times of one side's samples, in order. */
export function timesOf(strata: readonly Stratum[], isCounted: (entry: Entry) => boolean): Float64Array {
  const times: number[] = [];
  for (const { entries } of strata) for (const entry of entries) if (isCounted(entry)) times.push(entry.sample.time);
  return Float64Array.from(times).sort();
}
