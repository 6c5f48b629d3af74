import { type Counts, type Exposure, rateOf } from "../../model/repair-exposure.ts";
import type { Condition } from "../../model/repair-slice.ts";
import type { Cell } from "../../store/repair-evidence.ts";
import type { SliceCell } from "../../store/repair-slices.ts";
import { countsOf, sum } from "../counts.ts";
import { backgroundOf } from "./other-failures.ts";

/** With fewer earlier calls in the slice, as on a new model, the usual rate is that of all calls. */
const MIN_USUAL_CALLS = 100;
/** With less of a rise than this, a slice is just one that always fails more. */
const MIN_SHARE_OF_RISE = 0.5;

/** For when single calls are not needed, or have expired. */
export function fromTotals(cells: readonly Cell[]): SliceCell[] {
  return cells.map((cell) => ({ ...cell, inSlice: true, allSessions: cell.sessions, sizedResults: 0, others: [] }));
}

export interface PastCells {
  episode: readonly SliceCell[];
  usual: readonly SliceCell[];
  /** From before any attempt at a fix. Undefined when only totals are left. */
  untouched: readonly SliceCell[] | undefined;
}

const excessOf = (episode: Counts, usual: Counts): number => episode.failures - rateOf(usual) * episode.calls;

export function exposureOf(slice: Condition[], cells: PastCells, isRate: boolean): Omit<Exposure, "measuredOnCalls"> {
  const hit = cells.episode.filter(({ failures }) => failures > 0);
  const [versions, models] = [new Set(hit.map(({ version }) => version)), new Set(hit.map(({ model }) => model))];
  const exposed = cells.episode.filter(({ version, model }) => versions.has(version) && models.has(model));
  const earlier = cells.usual.filter(({ model }) => models.has(model));
  const side = (inSlice: boolean): { own: SliceCell[]; episode: Counts; usual: Counts } => {
    const own = exposed.filter((cell) => cell.inSlice === inSlice);
    const choices = [earlier.filter((cell) => cell.inSlice === inSlice), earlier];
    const usual = choices.find((some) => sum(some, "calls") >= MIN_USUAL_CALLS) ?? cells.usual;
    return { own, episode: countsOf(own), usual: countsOf(usual) };
  };
  const [inside, outside] = [side(true), side(false)];
  const [excessInside, excessOutside] = [
    excessOf(inside.episode, inside.usual),
    excessOf(outside.episode, outside.usual),
  ];
  const missesRise = isRate && excessOutside > 0 && excessInside < MIN_SHARE_OF_RISE * (excessInside + excessOutside);
  if (slice.length > 0 && (inside.episode.failures === 0 || missesRise)) {
    const whole = (some: readonly SliceCell[]): SliceCell[] => some.map((cell) => ({ ...cell, inSlice: true }));
    const untouched = cells.untouched && whole(cells.untouched);
    return exposureOf([], { episode: whole(cells.episode), usual: whole(cells.usual), untouched }, isRate);
  }
  return {
    slice,
    models: [...models],
    episode: { ...inside.episode, sessions: sum(inside.own, "sessions"), allSessions: sum(inside.own, "allSessions") },
    usual: inside.usual,
    outsideSlice: { episode: outside.episode, usual: outside.usual },
    background: cells.untouched
      ? backgroundOf(cells.untouched.map((cell) => ({ ...cell, inSlice: cell.inSlice && models.has(cell.model) })))
      : null,
  };
}
