import { covers, type Extent } from "../model/extent.ts";
import { entryOf } from "../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { type Course, evenCourse, extendCourse, type Peaks, rescaleCourse } from "./burst.ts";
import { betterExtent, breadthOf, type CellTally, joinExtents, type KeyedExtent } from "./extent.ts";
import { addExposure, advanceOnsets, newObservation, type Observation, type Onset, SESSION_LIMIT } from "./onset.ts";
import { isNewNormal, newProblem } from "./problem.ts";
import { type Recovering, trackRecovery } from "./recovery.ts";
import { addFailures, newSessionCounts, type SessionCounts, trimmed } from "./session-counts.ts";
import type { CommonSettings } from "./settings.ts";

/** One class of one tool and model. */
export interface CellObservation extends Observation {
  tool: string;
  model: string;
  key: string;
  extents: readonly KeyedExtent[];
}

/** An error class that is over its baseline. */
export interface Rise extends Recovering {
  errorClass: string;
  /** How many times the baseline it was, when it last looked bad. */
  factor: number;
  /** Every tool and model since it began, from which its true extent is told. */
  cells: Map<string, CellTally & { calls: number; squares: number; untrimmed: number; counts: SessionCounts }>;
  /** The onsets of a further rise, held against this one instead of the baseline. */
  surges: Onset[];
  course: Course;
  /** Before `firedAt`, if it was first taken for a habit. */
  foundAt: number;
  /** While it is taken for a habit: how large the habit's bursts are. Unset until that is looked up for its extent. */
  usualPeaks?: Peaks | undefined;
}

export interface RiseStart {
  errorClass: string;
  extent: Extent;
  onset: Onset;
}

/** A rate under this many times the baseline is not worth keeping an alert open for. */
const MIN_FACTOR = 2;
/** The rate that fired an alert is, by selection, higher than the true one, and is halved if it rests on this many. */
const DOUBTFUL_FAILURES = 12;
/** Two rises that begin within this of each other, on one tool or one model, have one cause. */
const SAME_CAUSE_MS = 5 * MINUTE_MS;
/** While a rise is this young, whatever else rises around it is taken to be part of it. */
const YOUNG_MS = 30 * MINUTE_MS;
/** Once there is this much evidence that a rise is over, later failures are not used to redraw it. */
const FADING_EVIDENCE = 2;
/**
 * A mild alert must not hide an outage. After its first hour a further rise is looked for, with so much doubt about
 * the level that it takes four or five times as many failures: a fault that is merely growing stays one alert.
 */
const SURGE = { afterMs: HOUR_MS, factors: [6], variance: 0.15 };

/** `past` is what each tool and model did from the onset until now. */
export function openRise(
  {
    errorClass,
    extent: { tool, model },
    onset,
  }: Omit<RiseStart, "onset"> & { onset: Pick<Onset, "since" | "calls" | "expected"> },
  past: readonly CellObservation[],
  firedAt: number,
): Rise {
  const usual = onset.expected / onset.calls;
  const rise: Rise = {
    ...newProblem({ tool, model, since: onset.since, firedAt, usual }),
    errorClass,
    lastFailureAt: firedAt,
    recovery: 0,
    bunching: 1,
    factor: MIN_FACTOR,
    cells: new Map(),
    surges: [],
    course: [],
    foundAt: firedAt,
  };
  for (const cell of past) count(rise, cell);
  redraw(rise);
  rise.course = evenCourse(totalsOf(rise), (firedAt - onset.since) / MINUTE_MS);
  return rise;
}

/** Widens `rise` to take in a second one, if they look like one problem. */
export function absorb(rise: Rise, extent: Extent, since: number): boolean {
  const joined = joinExtents(rise, extent);
  const isRelated = breadthOf(joined) < 2 || breadthOf(extent) === 2;
  if (!isRelated || since > rise.firedAt + SAME_CAUSE_MS) return false;
  changeExtent(rise, joined);
  measure(rise);
  return true;
}

/** The tool that has most of the excess failures, if one has. */
export function leadingTool(rise: Rise): string | null {
  const excess = new Map<string, number>();
  for (const { tool, model, failures, expected } of rise.cells.values()) {
    if (covers(rise, tool, model)) excess.set(tool, (excess.get(tool) ?? 0) + Math.max(0, failures - expected));
  }
  const total = [...excess.values()].reduce((sum, own) => sum + own, 0);
  return [...excess].find(([, own]) => own > total / 2)?.[0] ?? null;
}

/** Follows a rise through one more minute of the cells that no other rise holds. */
export function followRise(
  rise: Rise,
  cells: readonly CellObservation[],
  minuteEnd: number,
  settings: CommonSettings,
): void {
  const own = newObservation();
  for (const cell of cells) {
    count(rise, cell);
    if (!covers(rise, cell.tool, cell.model)) continue;
    addExposure(own, cell);
    for (const failure of cell.failures) own.failures.push(failure);
  }
  extendCourse(rise.course, totalsOf(rise));
  if (minuteEnd - rise.firedAt > SURGE.afterMs) {
    const expected = own.expected * rise.factor;
    const level = { ...own, expected, doubt: expected * SURGE.variance };
    rise.surges = advanceOnsets(rise.surges, SURGE.factors, level, minuteEnd - MINUTE_MS);
  }
  const reason = trackRecovery(rise, own, rise.factor, minuteEnd);
  if (reason) rise.end = { time: minuteEnd, reason };
  else if (rise.until === minuteEnd && !rise.isHabit && isNewNormal(rise, minuteEnd, settings)) {
    rise.end = { time: minuteEnd, reason: "accepted" };
  } else if (own.failures.length > 0 && rise.recovery < FADING_EVIDENCE) redraw(rise);
}

function count(rise: Rise, cell: CellObservation): void {
  const tally = entryOf(rise.cells, cell.key, () => ({
    tool: cell.tool,
    model: cell.model,
    extents: cell.extents,
    calls: 0,
    failures: 0,
    expected: 0,
    doubt: 0,
    squares: 0,
    untrimmed: 0,
    counts: newSessionCounts(),
  }));
  addExposure(tally, cell);
  if (cell.failures.length === 0) return;
  for (const failure of cell.failures) tally.untrimmed += failure.count;
  addFailures(tally.counts, cell.failures);
  const { failures, squares } = trimmed(tally.counts, SESSION_LIMIT);
  tally.failures = failures;
  tally.squares = squares;
}

function redraw(rise: Rise): void {
  const isYoung = rise.until - rise.firedAt <= YOUNG_MS;
  changeExtent(rise, betterExtent([...rise.cells.values()], rise, isYoung) ?? rise);
  measure(rise);
}

function changeExtent(rise: Rise, { tool, model }: Extent): void {
  if (tool === rise.tool && model === rise.model) return;
  const before = totalsOf(rise);
  Object.assign(rise, { tool, model, usualPeaks: undefined });
  rise.course = rescaleCourse(rise.course, before, totalsOf(rise));
}

/** Of the tools and models that it covers, since it began. `failures` has stuck sessions cut down. */
export function totalsOf(rise: Rise) {
  const total = { calls: 0, failures: 0, untrimmed: 0, expected: 0, squares: 0, allCalls: 0 };
  for (const cell of rise.cells.values()) {
    total.allCalls += cell.calls;
    if (!covers(rise, cell.tool, cell.model)) continue;
    total.calls += cell.calls;
    total.failures += cell.failures;
    total.untrimmed += cell.untrimmed;
    total.expected += cell.expected;
    total.squares += cell.squares;
  }
  return total;
}

function measure(rise: Rise): void {
  const { calls, failures, expected, squares } = totalsOf(rise);
  if (calls > 0) rise.usual = expected / calls;
  rise.bunching = Math.max(1, squares / failures || 1);
  const trust = failures / (failures + DOUBTFUL_FAILURES);
  rise.factor = Math.max(MIN_FACTOR, (trust * failures) / expected || 0);
}
