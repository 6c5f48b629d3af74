import { groupBy, sumOf } from "../../shared/group-by.ts";
import type { ReleaseStep, VersionTotals } from "../../store/insights/invalid-arguments.ts";

/** Every tool, model and version is looked at again and again, and about 1 steady one in 30,000 passes this. */
const Z = 4;
/** A model's habits wander by less than this from day to day. */
const MIN_RATIO = 3;
const MIN_HITS = 5;
/** With this many hits expected, seeing half as few or fewer says something. */
const ENOUGH_EXPECTED = 12;

/** One model's calls on the release, and on the older versions. */
export interface ModelPair {
  model: string;
  release: VersionTotals[];
  before: VersionTotals[];
}

export interface Jump {
  groupIds: string[];
  /** Those on which the groups rose. */
  pairs: ModelPair[];
}

export const callsIn = (rows: readonly { toolCalls: number }[]): number => sumOf(rows, ({ toolCalls }) => toolCalls);

/** Of the given groups, or of all. */
export function countIn(
  rows: readonly VersionTotals[],
  field: "hits" | "failures",
  groupIds?: readonly string[],
): number {
  return sumOf(rows, (row) => sumOf(groupIds ?? Object.keys(row[field]), (id) => row[field][id] ?? 0));
}

const expectedIn = ({ release, before }: ModelPair, field: "hits" | "failures", groupIds?: readonly string[]): number =>
  (countIn(before, field, groupIds) / callsIn(before)) * callsIn(release);

const excessIn = (pairs: readonly ModelPair[], field: "hits" | "failures", groupIds?: readonly string[]): number =>
  sumOf(pairs, (pair) => countIn(pair.release, field, groupIds) - expectedIn(pair, field, groupIds));

/** The signed root of the likelihood ratio for two Poisson rates, which holds up where one side has few calls. */
function zOf({ release, before }: ModelPair): number {
  const [own, other] = [countIn(release, "hits"), countIn(before, "hits")];
  const expected = ((own + other) * callsIn(release)) / (callsIn(release) + callsIn(before));
  const term = (seen: number, mean: number): number => (seen > 0 ? seen * Math.log(seen / mean) : 0);
  return (
    Math.sign(own - expected) * Math.sqrt(Math.max(0, 2 * (term(own, expected) + term(other, own + other - expected))))
  );
}

function jumpOn(pairs: readonly ModelPair[]): Jump | undefined {
  // All groups count here, so that a message which was only reworded is no jump.
  if (sumOf(pairs, zOf) / Math.sqrt(pairs.length) < Z) return undefined;
  const hasRisen = (some: readonly ModelPair[], ids: readonly string[]): boolean => {
    const hits = sumOf(some, ({ release }) => countIn(release, "hits", ids));
    return hits > 0 && hits >= MIN_RATIO * sumOf(some, (pair) => expectedIn(pair, "hits", ids));
  };
  const seen = new Set(pairs.flatMap(({ release }) => release.flatMap(({ hits }) => Object.keys(hits))));
  const risen = [...seen].filter((id) => hasRisen(pairs, [id]));
  const isReal = (["hits", "failures"] as const).every((field) => {
    const [ofRisen, ofAll] = [excessIn(pairs, field, risen), excessIn(pairs, field)];
    return ofRisen >= MIN_HITS && ofRisen >= ofAll / 2 && ofAll >= ofRisen / 2;
  });
  if (!isReal) return undefined;
  const groupIds = risen.sort((a, b) => excessIn(pairs, "hits", [b]) - excessIn(pairs, "hits", [a]));
  return { groupIds, pairs: pairs.filter((pair) => hasRisen([pair], groupIds)) };
}

/**
 * Whether one tool refuses far more arguments on a release than on older versions. Each model is compared only with
 * itself, so neither a steady habit nor a change in the mix of models is a jump.
 */
export function findJump(release: readonly VersionTotals[], older: readonly VersionTotals[]): Jump | undefined {
  const pairs = groupBy(release, ({ model }) => model)
    .map((own) => ({ model: own[0].model, release: own, before: older.filter(({ model }) => model === own[0].model) }))
    .filter(({ before }) => before.length > 0);
  if (pairs.length === 0) return undefined;
  const jump = jumpOn(pairs) ?? jumpOn(pairs.filter((pair) => zOf(pair) >= Z));
  return jump && jump.pairs.length > 0 && !isInherited(jump) ? jump : undefined;
}

/** The version before it had the fault too, which the weeks of versions before that one would hide. */
function isInherited({ groupIds, pairs }: Jump): boolean {
  const rates = new Map(
    pairs.map(({ model, release }) => [model, countIn(release, "hits", groupIds) / callsIn(release)]),
  );
  const previous = groupBy(
    pairs.flatMap(({ before }) => before),
    ({ version }) => version,
  )
    .map((rows) => ({
      first: Math.min(...rows.map(({ first }) => first)),
      hits: countIn(rows, "hits", groupIds),
      expected: sumOf(rows, ({ model, toolCalls }) => toolCalls * (rates.get(model) ?? 0)),
    }))
    .sort((a, b) => b.first - a.first)
    .find(({ expected }) => expected >= ENOUGH_EXPECTED);
  return previous !== undefined && previous.hits >= previous.expected / 2;
}

const hitsIn = (steps: readonly ReleaseStep[]): number => sumOf(steps, ({ hits }) => hits);

function firstSteps(steps: readonly ReleaseStep[], calls: number): ReleaseStep[] {
  let taken = 0;
  return steps.filter(({ toolCalls }) => {
    taken += toolCalls;
    return taken - toolCalls < calls;
  });
}

/** Whether the jump goes with the release, and not with a time at which the model or something else changed. */
export function cameWithRelease(steps: readonly ReleaseStep[]): boolean {
  // Mantel and Haenszel's ratio of rates, over the steps in which a model ran on both sides.
  let [ofRelease, ofOlder] = [0, 0];
  for (const sides of groupBy(steps, ({ start, model }) => [start, model])) {
    const [own, other] = [true, false].map((side) => sides.find(({ isRelease }) => isRelease === side));
    if (!own || !other) continue;
    ofRelease += (own.hits * other.toolCalls) / callsIn(sides);
    ofOlder += (other.hits * own.toolCalls) / callsIn(sides);
  }
  if (ofRelease + ofOlder >= MIN_HITS && ofRelease < 2 * ofOlder) return false;
  if (ofRelease >= ENOUGH_EXPECTED && ofRelease >= MIN_RATIO * ofOlder) return true;

  // Little ran side by side, so it must be absent from the last calls before, and there in the release's first.
  const release = steps.filter(({ isRelease }) => isRelease);
  const rate = hitsIn(release) / callsIn(release);
  const earlier = steps.filter(({ isRelease, start }) => !isRelease && start <= (release[0]?.start ?? 0)).reverse();
  const before = firstSteps(earlier, ENOUGH_EXPECTED / rate);
  if (hitsIn(before) > (rate * callsIn(before)) / 2) return false;
  const usual = hitsIn(earlier) / callsIn(earlier) || 0;
  return [callsIn(release) / 3, (2 * ENOUGH_EXPECTED) / rate].every((calls) => {
    const opening = firstSteps(release, calls);
    return hitsIn(opening) >= Math.max(2, (usual + (rate - usual) / 3) * callsIn(opening));
  });
}
