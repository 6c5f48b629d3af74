import { UNKNOWN } from "../../events/error-classes.ts";
import { overlaps } from "../../model/extent.ts";
import type { ReleaseCheck, ReleaseHarm } from "../../model/release.ts";
import { formatPercent } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import type { Steps } from "../../shared/in-turns.ts";
import { type Difference, differenceOf, halfWidthOf } from "./difference.ts";
import type { Comparing } from "./harms.ts";
import { amountOf, EMPTY_RESULTS, FAILURES, failuresOf, LATENCY, type Measure, MODEL_CHECKS } from "./measures.ts";
import { ofBaseline, ofRelease, volumeOf } from "./samples.ts";
import type { ReleasePolicy } from "./settings.ts";
import { comparisonOf, type Slice } from "./slices.ts";
import { placeText, undecidedText } from "./wording.ts";

/** With this share of the calls, one must be within the margins. A model or a label value is in fewer sessions. */
const COMMON_SHARE = { tool: 0.05, subgroup: 0.1 };
/** One tool, model or label value has a small part of the calls. Held to the margins of the whole, it would take days. */
const PART_MARGIN_FACTOR = 2;
/** On each side. With fewer, a variance cannot be trusted. */
const MIN_SESSIONS = 30;
/** With less than this part of a side's calls measured or matched, the rest could hide anything. */
const MIN_COVERAGE = 0.5;
/** A rare tool that cannot be compared holds a release back once this many sessions have met a bug in it. */
const MIN_BUG_SESSIONS = 3;
const MAX_GROWTH = 10_000;

const BUGS = failuresOf(UNKNOWN);
const TOOL_MEASURES = [FAILURES, BUGS, LATENCY, EMPTY_RESULTS];
const FIELDS = { calls: "", timed: "durationMs", sized: "resultSize" };

/** What keeps a release from being promoted. */
export interface Obstacle {
  text: string;
  /** How many times the traffic so far would remove it. Null if no amount would. */
  growth: number | null;
}

export interface Clearance {
  checks: ReleaseCheck[];
  obstacles: Obstacle[];
  unjudgedTools: string[];
  /** What a verdict does not cover, in words. */
  caveats: string[];
}

/** Whether harm beyond the margins is ruled out. All must hold at once, so the number of checks needs no correction. */
export function* checkMargins(comparing: Comparing, harms: readonly ReleaseHarm[]): Steps<Clearance> {
  const clearance: Clearance = { checks: [], obstacles: [], unjudgedTools: [], caveats: [] };
  const slices = comparing.slices.filter(({ tool, model, label }) => tool === null || (!model && !label));
  // Of obstacles that are alike, one that names a tool says most.
  slices.sort((a, b) => Number(a.tool === null) - Number(b.tool === null));
  for (const whole of slices.filter(isWhole)) {
    const [own, others] = [volumeOf(whole.strata, ofRelease), volumeOf(whole.strata, ofBaseline)];
    for (const slice of slices.filter(({ source }) => source === whole.source)) {
      const [release, baseline] = [volumeOf(slice.strata, ofRelease), volumeOf(slice.strata, ofBaseline)];
      const share = release.calls / Math.max(1, own.calls);
      const baselineShare = baseline.calls / Math.max(1, others.calls);
      // A canary need not have the fleet's models and users, but it must use the fleet's tools.
      const isCommon = isSubgroup(slice)
        ? share >= COMMON_SHARE.subgroup
        : Math.max(share, baselineShare) >= COMMON_SHARE.tool;
      const { checks, obstacles } = yield* checkSlice(slice, comparing, harms);
      clearance.checks.push(...checks);
      const place = placeText(slice);
      if (slice.source !== "tools" && baseline.calls === 0) {
        if (slice === whole) clearance.caveats.push(`The baseline has no model calls to compare ${slice.source} with.`);
      } else if (release.calls === 0 && isCommon) {
        const expectedSessions = (baseline.sessions * countSessions(comparing, true)) / countSessions(comparing, false);
        clearance.obstacles.push(absence(slice, baselineShare, expectedSessions));
      } else if (baseline.calls === 0 && slice !== whole && (isCommon || hasBugs(slice))) {
        const remedy = slice.tool === null ? "" : " Check it by hand, and name it in releases.ignoreTools.";
        const bugs = hasBugs(slice) ? ", and it fails with Unknown errors" : "";
        const text = `Only the release has calls ${place}, so they cannot be compared${bugs}.${remedy}`;
        clearance.obstacles.push({ text, growth: null });
      } else if (isCommon) {
        clearance.obstacles.push(...obstacles);
      } else if (obstacles.length > 0 && slice.tool !== null) {
        clearance.unjudgedTools.push(slice.tool);
      } else if (obstacles.length > 0 && baselineShare >= COMMON_SHARE.tool && slice.source === "tools") {
        clearance.caveats.push(`The release has too few calls ${place} to judge them.`);
      }
    }
    if (whole.source !== "tools") continue;
    for (const measure of [LATENCY, EMPTY_RESULTS].filter((one) => coverageOf(whole, one, false) === 0)) {
      const name = measure === LATENCY ? "Latency is" : "Empty results are";
      clearance.caveats.push(`${name} not judged: the baseline's calls give no ${FIELDS[measure.of]}.`);
    }
  }
  clearance.unjudgedTools.sort();
  return clearance;
}

const isWhole = ({ tool, model, label }: Slice): boolean => tool === null && model === null && label === null;

const isSubgroup = ({ model, label }: Slice): boolean => model !== null || label !== null;

const countSessions = ({ strata }: Comparing, isRelease: boolean): number =>
  volumeOf(strata, isRelease ? ofRelease : ofBaseline).sessions;

const hasBugs = ({ strata }: Slice): boolean =>
  volumeOf(strata, ({ isRelease, sample }) => isRelease && amountOf(BUGS, sample) > 0).sessions >= MIN_BUG_SESSIONS;

/** It may have been removed on purpose, so it is no reason to roll back. */
function absence({ tool, source }: Slice, baselineShare: number, expectedSessions: number): Obstacle {
  const what = tool ?? (source === "tools" ? "any tool" : `a model in a way that shows its ${source}`);
  const usually = tool === null ? "" : `, which has ${formatPercent(baselineShare)} of the baseline's calls`;
  if (expectedSessions < MIN_SESSIONS) {
    return { text: `It has not called ${what} yet${usually}.`, growth: MIN_SESSIONS / Math.max(1, expectedSessions) };
  }
  const remedy = tool === null ? "" : " If that is intended, name the tool in releases.ignoreTools.";
  return { text: `It never calls ${what}${usually}.${remedy}`, growth: null };
}

function* checkSlice(
  slice: Slice,
  comparing: Comparing,
  harms: readonly ReleaseHarm[],
): Steps<Pick<Clearance, "checks" | "obstacles">> {
  const [checks, obstacles]: [ReleaseCheck[], Obstacle[]] = [[], []];
  const place = placeText(slice);
  for (const measure of slice.source === "tools" ? TOOL_MEASURES : [MODEL_CHECKS[slice.source]]) {
    yield;
    const [coverage, usualCoverage] = [coverageOf(slice, measure, true), coverageOf(slice, measure, false)];
    if (measure.of !== "calls" && usualCoverage === 0) continue;
    if (measure.of !== "calls" && coverage < MIN_COVERAGE * usualCoverage) {
      const shares = `${formatPercent(coverage)} of its calls ${place}, against ${formatPercent(usualCoverage)}`;
      const { sessions } = volumeOf(slice.strata, ofRelease);
      const growth = sessions < MIN_SESSIONS ? MIN_SESSIONS / Math.max(1, sessions) : null;
      obstacles.push({ text: `It gives ${FIELDS[measure.of]} for ${shares} in the baseline.`, growth });
      continue;
    }
    const difference = differenceOf(comparing.tallies(slice, measure), measure);
    const isMatched = measure !== FAILURES || isMostlyMatched(slice, difference, comparing);
    if (!difference || !isMatched) {
      const { sessions } = volumeOf(slice.strata, ofRelease);
      const text = `Too few of its calls ${place} have calls of the baseline to compare with, on the same model and labels.`;
      obstacles.push({ text, growth: sessions < MIN_SESSIONS ? MIN_SESSIONS / Math.max(1, sessions) : null });
    }
    if (!difference) continue;
    const margin = marginOf(measure, difference, comparing.policy, isWhole(slice) ? 1 : PART_MARGIN_FACTOR);
    const limit = measure === LATENCY ? Math.log1p(margin) : margin;
    const isWithin = isWithinMargin(difference, difference.change, limit, 1);
    const isWorse = harms.some((harm) => isAbout(harm, slice, measure, difference.change > halfWidthOf(difference)));
    const state = isWorse ? "worse" : isWithin ? "within_margin" : "undecided";
    const check: ReleaseCheck = { ...comparisonOf(slice, measure, difference), margin, state };
    checks.push(check);
    if (!isWithin) obstacles.push({ text: undecidedText(check), growth: growthToDecide(difference, limit) });
  }
  return { checks, obstacles };
}

/** Calls from after the older versions had gone need no match: the canary before that is what is judged. */
function isMostlyMatched(slice: Slice, difference: Difference | undefined, { mode, strata }: Comparing): boolean {
  const ends = strata.map(({ blocks }) => blocks.at(-1)?.entries.findLast(ofBaseline)?.sample.time ?? 0);
  const end = mode === "concurrent" ? ends.reduce((a, b) => Math.max(a, b), 0) : Number.POSITIVE_INFINITY;
  const comparable = slice.strata.filter(({ blocks }) => blocks.length > 0);
  const callsOf = (some: Slice["strata"]): number =>
    volumeOf(some, ({ isRelease, sample }) => isRelease && sample.time <= end).calls;
  if (!difference || comparable.length === slice.strata.length) return difference !== undefined;
  return callsOf(comparable) >= MIN_COVERAGE * callsOf(slice.strata);
}

/** The share of one side's successes that give what the measure needs. */
function coverageOf({ strata }: Slice, { of }: Measure, ofTheRelease: boolean): number {
  if (of === "calls") return 1;
  const sides = strata.map(({ release, baseline }) => (ofTheRelease ? release : baseline));
  return (
    sumOf(sides, (side) => side[of]) /
    Math.max(
      1,
      sumOf(sides, ({ successes }) => successes),
    )
  );
}

function marginOf(measure: Measure, { baseline }: Difference, { margins }: ReleasePolicy, factor: number): number {
  if (measure === LATENCY) return factor * margins.latency;
  const { failures, emptyResults, reasoning, cache, unknown, relative } = margins;
  const byName = { failures, new_group: unknown, empty_results: emptyResults, latency: 0, reasoning, cache };
  return Math.max(factor * (measure === BUGS ? unknown : byName[measure.name]), relative * baseline.mean);
}

function isWithinMargin(difference: Difference, change: number, limit: number, growth: number): boolean {
  const sessions = growth * Math.min(difference.release.units, difference.baseline.units);
  return sessions >= MIN_SESSIONS && change + halfWidthOf(difference, growth) < limit;
}

/** If the release is harmless. What it has shown so far still counts, for less as its traffic grows. */
function growthToDecide(difference: Difference, limit: number): number | null {
  if (difference.change - halfWidthOf(difference) > limit) return null;
  for (let growth = 1.1; growth < MAX_GROWTH; growth *= 1.1) {
    if (isWithinMargin(difference, Math.max(0, difference.change) / growth, limit, growth)) return growth;
  }
  return MAX_GROWTH;
}

/** Whether the slice holds the harm, or is a part of it that is clearly higher by itself. */
function isAbout(harm: ReleaseHarm, { tool, model, label }: Slice, measure: Measure, isHigher: boolean): boolean {
  const name = harm.measure === "new_group" ? "failures" : harm.measure;
  const isSame = name === measure.name && (measure.errorClass === null || measure.errorClass === harm.errorClass);
  const isInside =
    (tool === null || tool === harm.tool) &&
    (model === null || model === harm.model) &&
    (label === null || (label.dimension === harm.label?.dimension && label.value === harm.label.value));
  return isSame && (isInside || (isHigher && overlaps(harm, { tool, model }) && harm.label === null));
}
