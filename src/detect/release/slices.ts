import type { ReleaseComparison } from "../../model/release.ts";
import { groupBy } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import type { MatchedStratum } from "./blocks.ts";
import { type Difference, halfWidthOf, type Side, type Tally, tally } from "./difference.ts";
import { LATENCY, type Measure } from "./measures.ts";
import { LATENCY_OFFSET_MS, type StratumKey } from "./samples.ts";

/** The calls that a harm may be confined to. Null stands for all. */
export interface Slice extends Pick<ReleaseComparison, "tool" | "model" | "label">, Pick<StratumKey, "source"> {
  strata: readonly MatchedStratum[];
  /** How many slices share the chance of a false alarm with it. Each way of slicing gets an equal part. */
  rivals: number;
}

/** All calls, and those of each tool, model and label value, and of each tool with each model or label value. */
export function slicesOf(strata: readonly MatchedStratum[], labels: readonly string[]): Slice[] {
  const splits = [
    { byModel: false, label: -1 },
    { byModel: true, label: -1 },
  ];
  splits.push(...labels.map((_, label) => ({ byModel: false, label })));
  const ways = [false, true].flatMap((byTool) => splits.map((split) => ({ ...split, byTool })));
  return ways.flatMap(({ byTool, byModel, label }) => {
    const keyOf = ({ source, tool, model, labels: values }: StratumKey) => ({
      source,
      tool: byTool ? tool : null,
      model: byModel ? model : null,
      label: label < 0 ? null : { dimension: labels[label] ?? "", value: values[label] ?? "" },
    });
    const groups = groupBy(byTool ? strata.filter(({ source }) => source === "tools") : strata, keyOf);
    return groups.map((group) => ({ ...keyOf(group[0]), strata: group, rivals: ways.length * groups.length }));
  });
}

export type TallyReader = (slice: Pick<Slice, "strata">, measure: Measure) => Tally[];

/** Counts each stratum once, though it is in several slices. */
export function tallyReader(): TallyReader {
  const counted = new Map<string, Map<MatchedStratum, Tally[]>>();
  return ({ strata }, measure) => {
    const known = entryOf(counted, `${measure.name} ${measure.errorClass} ${measure.groupId}`, () => new Map());
    const tallies: Tally[] = [];
    for (const stratum of strata) {
      for (const one of entryOf(known, stratum, () => tally(stratum, measure))) tallies.push(one);
    }
    return tallies;
  };
}

/** A few sessions bound nothing, and JSON has no infinity. */
const MAX_LOG_CHANGE = Math.log(1000);

/** A difference in the units that people read. */
export function comparisonOf({ tool, model, label }: Slice, measure: Measure, found: Difference): ReleaseComparison {
  const isLatency = measure === LATENCY;
  const sideOf = ({ mean, calls, sessions, units }: Side): ReleaseComparison["release"] => ({
    value: isLatency ? Math.max(0, Math.exp(mean) - LATENCY_OFFSET_MS) : mean,
    calls,
    sessions,
    users: units,
  });
  const halfWidth = halfWidthOf(found);
  const scaled = (change: number): number =>
    isLatency ? Math.expm1(Math.min(change, MAX_LOG_CHANGE)) : Math.max(-1, Math.min(1, change));
  return {
    ...{ measure: measure.name, errorClass: measure.errorClass, tool, model, label },
    ...{ release: sideOf(found.release), baseline: sideOf(found.baseline) },
    change: scaled(found.change),
    low: scaled(found.change - halfWidth),
    high: scaled(found.change + halfWidth),
  };
}
