import { sumOf } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";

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
}

export interface Stratum extends StratumKey {
  /** The oldest first. */
  entries: readonly Entry[];
}

/** A stratum in runs of time. Calls are compared only within a block, where an outage hits both sides alike. */
export interface MatchedStratum extends Stratum {
  blocks: readonly (readonly Entry[])[];
}

/** Enough to hold some of each side at a share of 2%. In a busy fleet that is a few seconds. */
const BLOCK = { maxEntries: 48, maxMs: HOUR_MS };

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
        entries.push({ sample, isRelease, session });
      }
    }
  }
  return [...strata.values()].map(({ sessions: _, entries, ...key }) => ({
    ...key,
    // Sessions are hashes, so calls that bear the same time are shuffled, and not lined up by version.
    entries: entries.sort((a, b) => a.sample.time - b.sample.time || a.sample.session - b.sample.session),
  }));
}

/** Ids that stand for a whole fleet, as a service account's does. */
function sharedAccounts(baseline: readonly Series[]): Set<number> {
  const counts = new Map<number, number>();
  for (const { samples } of baseline) for (const { user } of samples) counts.set(user, (counts.get(user) ?? 0) + 1);
  const total = sumOf(baseline, ({ samples }) => samples.length);
  return new Set([...counts].flatMap(([user, count]) => (count >= SHARED_ACCOUNT_SHARE * total ? [user] : [])));
}

/** The strata as they stood at `time`. It sets each session's count of calls, so use one result at a time. */
export function upTo(strata: readonly Stratum[], time: number): Stratum[] {
  return strata.flatMap((stratum) => {
    const end = stratum.entries.findIndex(({ sample }) => sample.time >= time);
    const entries = end < 0 ? stratum.entries : stratum.entries.slice(0, end);
    for (const { session } of entries) session.calls = 0;
    for (const { session, sample } of entries) session.calls += sample.calls;
    return entries.length > 0 ? [{ ...stratum, entries }] : [];
  });
}

export function inBlocksOfTime(stratum: Stratum): MatchedStratum {
  const blocks: Entry[][] = [];
  let [block, endsAt]: [Entry[], number] = [[], Number.NEGATIVE_INFINITY];
  for (const entry of stratum.entries) {
    if (block.length >= BLOCK.maxEntries || entry.sample.time >= endsAt) {
      [block, endsAt] = [[], entry.sample.time + BLOCK.maxMs];
      blocks.push(block);
    }
    block.push(entry);
  }
  return { ...stratum, blocks: blocks.filter(hasBothSides) };
}

/** For versions that never ran together. */
export const inOneBlock = (stratum: Stratum): MatchedStratum => ({
  ...stratum,
  blocks: [stratum.entries].filter(hasBothSides),
});

const hasBothSides = (block: readonly Entry[]): boolean =>
  block.some(({ isRelease }) => isRelease !== block[0]?.isRelease);

export interface Volume {
  calls: number;
  sessions: number;
}

export function volumeOf(strata: readonly Stratum[], isCounted: (entry: Entry) => boolean): Volume {
  const sessions = new Set<number>();
  let calls = 0;
  for (const { entries } of strata) {
    for (const entry of entries) {
      if (!isCounted(entry)) continue;
      calls += entry.sample.calls;
      sessions.add(entry.session.id);
    }
  }
  return { calls, sessions: sessions.size };
}

export const ofRelease = ({ isRelease }: Entry): boolean => isRelease;
export const ofBaseline = ({ isRelease }: Entry): boolean => !isRelease;

/** The times of one side's samples, in order. */
export function timesOf(strata: readonly Stratum[], isCounted: (entry: Entry) => boolean): Float64Array {
  const times: number[] = [];
  for (const { entries } of strata) for (const entry of entries) if (isCounted(entry)) times.push(entry.sample.time);
  return Float64Array.from(times).sort();
}
