import { type Counts, rateOf } from "../../model/repair-exposure.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { Cell } from "../../store/repair-evidence.ts";
import { countsOf, sum } from "../counts.ts";
import { inReleaseOrder } from "../verify/versions.ts";

/** Two such intervals miss each other by chance about 1 time in 400. */
const Z = 2;
const MIN_SESSIONS = 2;

type VersionCell = Pick<Cell, "version" | "calls" | "failures" | "sessions">;

/** Only calls in the slice, or a release that merely runs where the fault lives would be blamed. */
export interface ReleaseTraffic {
  during: readonly VersionCell[];
  weekBefore: readonly VersionCell[];
  /** All traffic there has been, for the order of the versions. */
  history: readonly Cell[];
}

export interface SuspectRelease extends Counts {
  version: string;
  /** The latest earlier version that clearly failed less: `beside` it at the same time, or `before` it took over. */
  comparedWith: Counts & { version: string; when: "beside" | "before" };
}

/** The release that brought the failures, if the traffic shows one. A deploy at about the right time is no evidence. */
export function findSuspectRelease({ during, weekBefore, history }: ReleaseTraffic): SuspectRelease | undefined {
  const of = (cells: readonly VersionCell[], version: string): VersionCell[] =>
    cells.filter((cell) => cell.version === version);
  const versions = inReleaseOrder(history);
  const [worst] = [...versions].sort((a, b) => sum(of(during, b), "failures") - sum(of(during, a), "failures"));
  if (worst === undefined || sum(of(during, worst), "sessions") < MIN_SESSIONS) return undefined;
  const failing = countsOf(of(during, worst));
  const clusterSize = failing.failures / sum(of(during, worst), "sessions");
  const intervalOf = ({ failures, calls }: Counts) => wilsonInterval(failures / clusterSize, calls / clusterSize, Z);
  const isAsBad = (counts: Counts): boolean => rateOf(counts) > rateOf(failing) / 2;
  const isClearlyBetter = (counts: Counts): boolean =>
    !isAsBad(counts) && intervalOf(counts).high < intervalOf(failing).low;

  let suspect = worst;
  for (const version of versions.slice(0, versions.indexOf(worst)).reverse()) {
    const [beside, before] = [countsOf(of(during, version)), countsOf(of(weekBefore, version))];
    if (isAsBad(beside) || isAsBad(before)) suspect = version;
    else if (isClearlyBetter(beside) || isClearlyBetter(before)) {
      const when = isClearlyBetter(beside) ? "beside" : "before";
      // With nothing beside it, a release that ran well before the incident is no likelier a cause than the world is.
      if (when === "before" && isClearlyBetter(countsOf(of(weekBefore, suspect)))) return undefined;
      const own = countsOf([
        ...of(during, suspect),
        ...(of(during, suspect).length > 0 ? [] : of(weekBefore, suspect)),
      ]);
      return { version: suspect, ...own, comparedWith: { version, when, ...(when === "beside" ? beside : before) } };
    }
  }
  return undefined;
}
