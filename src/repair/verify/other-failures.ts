import { type Background, SYMPTOMS, type Symptom } from "../../model/repair-exposure.ts";
import { groupBy } from "../../shared/group-by.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { OtherFailures, SliceCell } from "../../store/repair-slices.ts";
import { sum } from "../counts.ts";

const MAX_WAYS_KEPT = 100;
/** The rate outside the slice counts as this many calls inside it, where every call may have shown the fault. */
const PRIOR_CALLS = 20;
/** A real fix may come with new failures of up to this share of the fault's, as any release may. */
const TOLERATED_SHARE = 0.1;
/** A common error wanders by less than this from day to day. A fault that would add less cannot be seen in it. */
const MIN_ODDS_RATIO = 1.5;
/** Likelihood ratios, whose chance of misleading is their inverse however often they are looked at. */
const RATIO_TO_RULE_OUT = 100;
const RATIO_TO_REOPEN = 1000;

const keyOf = ({ symptom, errorClass, groupId }: OtherFailures): string => `${symptom}/${errorClass}/${groupId}`;

/** How calls failed apart from the fault. Give only traffic from before any attempt at a fix. */
export function backgroundOf(cells: readonly SliceCell[]): Background {
  const spared = (some: readonly SliceCell[]): number => sum(some, "calls") - sum(some, "failures");
  const [allCalls, calls] = [spared(cells), spared(cells.filter(({ inSlice }) => inSlice))];
  const failures = cells.flatMap(({ others, inSlice }) => others.map((one) => ({ ...one, inSlice })));
  const rateIn = (own: typeof failures): number => {
    const inSlice = own.filter((one) => one.inSlice);
    return (sum(inSlice, "calls") + (PRIOR_CALLS * sum(own, "calls")) / Math.max(1, allCalls)) / (calls + PRIOR_CALLS);
  };
  const ways = groupBy(failures, keyOf).sort((a, b) => rateIn(b) - rateIn(a));
  // Errors that one session had tell how often the next will be a new one (Good and Turing).
  const rare = ways.filter((own, rank) => rank >= MAX_WAYS_KEPT || sum(own, "sessions") === 1).flat();
  return {
    calls,
    rates: Object.fromEntries(ways.slice(0, MAX_WAYS_KEPT).map((own) => [keyOf(own[0]), rateIn(own)])),
    newRates: Object.fromEntries(SYMPTOMS.map((name) => [name, rateIn(rare.filter((one) => one.symptom === name))])),
    hasResultSizes: sum(cells, "sizedResults") > 0,
  };
}

/** The share of the slice's calls that the fault took. */
export interface FaultRate {
  rate: number;
  /** The least that it may have been. */
  low: number;
  clusterSize: number;
}

/** Failures that may be the fault in another form. */
export interface Replacement {
  /** `certain` disproves the fix, and `possible` holds back its verification. */
  certainty: "certain" | "possible";
  /** The largest of its error groups. */
  example: OtherFailures;
  calls: number;
  usualCalls: number;
  versions: string[];
}

const oddsOf = (rate: number): number => rate / (1 - rate);
const standsOut = (rate: number, usual: number): boolean => oddsOf(rate) >= MIN_ODDS_RATIO * oddsOf(usual);
const withFault = (usual: number, faultRate: number): number => Math.min(0.999, usual + faultRate * (1 - usual));

/** In nats: that the fault's calls were added to the usual ones, against that next to none were. */
function evidenceOfMove(failures: number, calls: number, usual: number, faultRate: number): number {
  const [moved, fixed] = [withFault(usual, faultRate), withFault(usual, TOLERATED_SHARE * faultRate)];
  return failures * Math.log(moved / fixed) + (calls - failures) * Math.log((1 - moved) / (1 - fixed));
}

/**
 * Looks for the fault among the other failures of calls in the slice. Each known error is tested alone, where a rise
 * shows best. New ones are tested together, since a reworded error may fall into many groups.
 */
export function findReplacement(
  cells: readonly SliceCell[],
  background: Background,
  fault: FaultRate,
): Replacement | undefined {
  const calls = sum(cells, "calls") - sum(cells, "failures");
  const failures = cells
    .flatMap(({ others, version }) => others.map((one) => ({ ...one, version })))
    .filter(({ symptom }) => symptom !== "empty" || background.hasResultSizes);
  const found = groupBy(failures, (one) => (keyOf(one) in background.rates ? keyOf(one) : one.symptom)).flatMap(
    (own): Replacement[] => {
      const usual = background.rates[keyOf(own[0])] ?? background.newRates[own[0].symptom] ?? 0;
      if (!standsOut(withFault(usual, fault.rate), usual)) return [];
      const count = sum(own, "calls");
      const clusterSize = Math.max(fault.clusterSize, count / sum(own, "sessions"));
      const [hits, trials] = [count / clusterSize, calls / clusterSize];
      if (evidenceOfMove(hits, trials, usual, fault.low) <= -Math.log(RATIO_TO_RULE_OUT)) return [];
      const usualTrials = (background.calls + PRIOR_CALLS) / clusterSize;
      const isCertain =
        evidenceOfMove(hits, trials, usual, fault.rate) >= Math.log(RATIO_TO_REOPEN) &&
        standsOut(count / calls, usual) &&
        wilsonInterval(hits, trials).low > wilsonInterval(usual * usualTrials, usualTrials).high;
      const [example] = own.sort((a, b) => b.calls - a.calls);
      const versions = [...new Set(own.map(({ version }) => version))];
      const certainty = isCertain ? "certain" : "possible";
      return [{ certainty, example, calls: count, usualCalls: usual * calls, versions }];
    },
  );
  found.sort((a, b) => b.calls - b.usualCalls - (a.calls - a.usualCalls));
  return found.find(({ certainty }) => certainty === "certain") ?? found[0];
}

/** Whether some other failure is so common that the fault could have joined it unseen. */
export function couldHide({ rates, newRates }: Background, faultRate: number): boolean {
  const usualRates = [...Object.values(rates), ...Object.values(newRates)];
  return usualRates.some((usual) => !standsOut(withFault(usual, faultRate), usual));
}

export function symptomText({ symptom, errorClass, groupId }: OtherFailures): string {
  const texts: Record<Symptom, string> = {
    hidden: `report success and return an error, in group ${groupId}`,
    reclassed: `fail with the same error, now classed as ${errorClass}`,
    unknown: `fail with another Unknown error, in group ${groupId}`,
    expected: `fail as ${errorClass}, in group ${groupId}`,
    empty: "return nothing",
  };
  return texts[symptom];
}
