import type { Look } from "./judge.ts";

/**
 * By how much a release's calls must grow before the next look. The test holds at any number of looks, so this only
 * saves work: evidence grows with the calls, and little can happen while it is far from enough, or once it is.
 */
const GROWTH = { calm: 1.6, suspect: 1.02, proven: 3 };

/** How many samples the release must have before it is worth another look. */
export function sizeAtNextLook(size: number, { harms, suspicions }: Look): number {
  const strongest = suspicions[0]?.strength ?? 0;
  if (harms.length > 0 || strongest >= 1) return size * GROWTH.proven;
  return size * Math.max(GROWTH.suspect, Math.min(GROWTH.calm, strongest ** -0.25));
}
