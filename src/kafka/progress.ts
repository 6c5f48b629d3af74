import type { PartitionPosition } from "./broker.ts";

interface Sample {
  time: number;
  ends: Map<string, number>;
}

/** Through a long stall the samples are thinned, which makes the catching up coarser and never wrong. */
const MAX_SAMPLES = 2000;

/**
 * Turns offsets into a time. Whatever was acknowledged before a sample lies below that sample's end offsets, so once
 * the consumers have passed them all, the store is complete up to the sample's time.
 */
export class ConsumerProgress {
  /** Zero until the consumers have passed a first sample. */
  completeUpTo = 0;
  lagMessages = 0;
  #samples: Sample[] = [];

  /** When the oldest sample that the consumers have not passed was taken. */
  get waitingSince(): number | undefined {
    return this.#samples[0]?.time;
  }

  /** `time` is from before the positions were asked for. */
  observe(time: number, positions: readonly PartitionPosition[]): void {
    const samples = [...this.#samples, { time, ends: new Map(positions.map(({ name, end }) => [name, end])) }];
    // A topic that was made anew starts again from zero, and what its old offsets held will never come.
    const isPassed = ({ ends }: Sample): boolean =>
      positions.every(({ name, end, done }) => done >= Math.min(ends.get(name) ?? 0, end));
    const passed = samples.findLastIndex(isPassed);
    this.completeUpTo = samples[passed]?.time ?? this.completeUpTo;
    this.#samples = samples.slice(passed + 1);
    if (this.#samples.length > MAX_SAMPLES) this.#samples = this.#samples.filter((_, index) => index % 2 === 0);
    this.lagMessages = positions.reduce((sum, { end, done }) => sum + Math.max(0, end - done), 0);
  }
}
