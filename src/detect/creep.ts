import type { Extent } from "../model/extent.ts";
import { sumOf } from "../shared/group-by.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { DAY_MS } from "../shared/time.ts";
import type { Baselines } from "./baseline.ts";
import { type Day, earlierDays, RECENT_DAYS, startOfCreep } from "./days.ts";
import { addTally, emptyTally, evidenceOfRise, type Tally } from "./evidence.ts";
import { extentsAround } from "./extent.ts";

const MIN_FACTOR = 2;
/** The variance of a healthy day's log rate: 20% either way. */
const VARIANCE_BETWEEN_DAYS = 0.04;
/** The rate must also be this many times that of the worst of the earlier days, which may be a weekend. */
const OVER_WORST_DAY = 1.3;
/** In nats: the two days before the recent ones must show a rise too, or it is one incident that was too small to alert. */
const LEAD_UP_EVIDENCE = 3;
/** Added to both sides of a day's ratio, so that one with few failures counts as ordinary. */
const ORDINARY_FAILURES = 5;

/** A rate that rose so slowly that its baseline followed. */
export interface Creep extends Extent {
  since: number;
  /** What each of its tools and models was like before. */
  cells: { tool: string; model: string; rate: number }[];
  /** Of the recent days, at those rates. */
  calls: number;
  expected: number;
}

interface Candidate extends Creep {
  byDay: Map<number, Tally>;
  earlier: Set<number>;
  earlierFailures: number;
  failures: number;
  /** The recent failures, each weighted by how many in a session count as one. */
  bunched: number;
  leadUp: Tally;
}

/**
 * The creep in one class that explains the most failures, if any has the evidence. Each tool and model is held against
 * its own earlier days, so traffic that moves to a worse model is no creep.
 */
export function findCreep(
  { pairs }: Baselines,
  errorClass: string,
  now: number,
  { isFree, thresholdFor }: { isFree(tool: string, model: string): boolean; thresholdFor(tool: string | null): number },
): Creep | undefined {
  const candidates = new Map<string, Candidate>();
  for (const { tool, model, classes } of pairs.values()) {
    const cell = classes.get(errorClass);
    const earlier = earlierDays(cell?.days ?? [], now);
    if (!cell || earlier.length === 0 || !isFree(tool, model)) continue;
    const earlierFailures = sumOf(earlier, ({ sum }) => sum) + 0.5;
    const rate = earlierFailures / sumOf(earlier, ({ count }) => count);
    // The variance of a count of failures that come in geometric runs.
    const bunching = (2 * (cell.failures + 1)) / (cell.sessions + 1) - 1;
    for (const extent of extentsAround({ tool, model })) {
      const candidate = entryOf(candidates, pairKey(extent.tool, extent.model), () => newCandidate(extent));
      candidate.cells.push({ tool, model, rate });
      candidate.earlierFailures += earlierFailures;
      for (const { start } of earlier) candidate.earlier.add(start);
      for (const day of cell.days) addDay(candidate, day, { rate, bunching, now });
    }
  }
  const [best] = [...candidates.values()]
    .filter((candidate) => evidenceOf(candidate) >= thresholdFor(candidate.tool))
    .sort((a, b) => evidenceOfRise(b) - evidenceOfRise(a));
  const since =
    best &&
    startOfCreep(
      [...best.byDay].map(([start, day]) => ({ start, ratio: ratioOf(day) })),
      now,
    );
  return best && since !== undefined ? { ...best, since } : undefined;
}

function newCandidate(extent: Extent): Candidate {
  const sums = { calls: 0, expected: 0, failures: 0, bunched: 0, earlierFailures: 0 };
  return { ...extent, ...sums, since: 0, cells: [], leadUp: emptyTally(), byDay: new Map(), earlier: new Set() };
}

function addDay(
  candidate: Candidate,
  { start, count: calls, sum: failures }: Day,
  { rate, bunching, now }: { rate: number; bunching: number; now: number },
): void {
  const tally = { failures, expected: calls * rate };
  addTally(entryOf(candidate.byDay, start, emptyTally), tally);
  const ageDays = (now - start) / DAY_MS;
  if (ageDays > RECENT_DAYS && ageDays <= 2 * RECENT_DAYS) addTally(candidate.leadUp, tally);
  if (ageDays > RECENT_DAYS) return;
  addTally(candidate, tally);
  candidate.calls += calls;
  candidate.bunched += failures * bunching;
}

const ratioOf = ({ failures, expected }: Tally): number =>
  (failures + ORDINARY_FAILURES) / (expected + ORDINARY_FAILURES);

function evidenceOf({ failures, expected, bunched, earlierFailures, earlier, byDay, leadUp }: Candidate): number {
  if (failures <= MIN_FACTOR * expected) return 0;
  const worst = Math.max(...[...earlier].map((start) => ratioOf(byDay.get(start) ?? emptyTally())));
  if (failures < OVER_WORST_DAY * worst * expected) return 0;
  const bunching = Math.max(1, bunched / failures);
  if (evidenceOfRise(leadUp) < LEAD_UP_EVIDENCE * bunching) return 0;
  const variance = VARIANCE_BETWEEN_DAYS + bunching / earlierFailures;
  return evidenceOfRise({ failures: failures / bunching, expected: expected / bunching }, variance);
}
