import { entryOf } from "../../shared/maps.ts";
import { floorTo } from "../../shared/time.ts";
import { SAMPLE_MS, type Stratum } from "./samples.ts";

/**
 * Where a release's share of the traffic changes. No block may span such a time: the release would have most of its
 * calls in one part of the block, and be blamed for an outage in that part.
 */
export interface Stages {
  /** From the first call of the later side to the last call of the side that ends first. */
  overlap: { first: number; last: number };
  /** In order. */
  cuts: readonly number[];
}

/** In standard errors, which are too small, since a session has several samples. A needless cut costs little. */
const SHARE_CHANGE = 6;

export function stagesOf(strata: readonly Stratum[]): Stages {
  const spans = [false, true].map(() => ({ first: Number.POSITIVE_INFINITY, last: Number.NEGATIVE_INFINITY }));
  const steps = new Map<number, { own: number; all: number }>();
  for (const { entries } of strata) {
    let [step, stepEnd] = [{ own: 0, all: 0 }, Number.NEGATIVE_INFINITY];
    for (const { sample, isRelease } of entries) {
      if (sample.time >= stepEnd) {
        stepEnd = floorTo(sample.time, SAMPLE_MS) + SAMPLE_MS;
        step = entryOf(steps, stepEnd - SAMPLE_MS, () => ({ own: 0, all: 0 }));
      }
      step.all++;
      if (isRelease) step.own++;
      const span = spans[Number(isRelease)] as Stages["overlap"];
      span.first = Math.min(span.first, sample.time);
      span.last = Math.max(span.last, sample.time);
    }
  }
  const cuts: number[] = [];
  let stage = { own: 0, all: 0 };
  for (const [start, step] of [...steps].sort(([a], [b]) => a - b)) {
    const share = (stage.own + step.own) / (stage.all + step.all);
    const error = Math.sqrt(share * (1 - share) * (1 / stage.all + 1 / step.all));
    if (Math.abs(step.own / step.all - stage.own / stage.all) > SHARE_CHANGE * error) {
      // The change may have come in the middle of this step, which therefore stands alone.
      cuts.push(start, start + SAMPLE_MS);
      stage = { own: 0, all: 0 };
    }
    stage = { own: stage.own + step.own, all: stage.all + step.all };
  }
  const first = Math.max(...spans.map((span) => span.first));
  return { overlap: { first, last: Math.min(...spans.map((span) => span.last)) }, cuts };
}
