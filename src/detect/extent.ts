import { covers, type Extent } from "../model/extent.ts";
import { entryOf } from "../shared/maps.ts";
import { evidenceOfRise, type Tally } from "./evidence.ts";

export interface CellTally extends Tally {
  tool: string;
  model: string;
  doubt: number;
  extents: readonly KeyedExtent[];
}

/** Nats by which another extent must beat the present one, so that an alert does not change its name on a whim. */
const SWITCH_EVIDENCE = 2;
/** To widen, the added part must show a rise of its own, with this much evidence. To narrow, the rest must not. */
const PART_EVIDENCE = 3;

/** An extent with a number of its own, since looking numbers up is several times as fast as looking names up. */
export interface KeyedExtent extends Extent {
  key: number;
}

/** A tool on a model, the tool on every model, the model on every tool, and everything. */
export function extentsAround({ tool, model }: { tool: string; model: string }): Extent[] {
  return [
    { tool, model },
    { tool, model: null },
    { tool: null, model },
    { tool: null, model: null },
  ];
}

export const breadthOf = ({ tool, model }: Extent): number => Number(tool === null) + Number(model === null);

/** The narrowest extent that holds both. */
export function joinExtents(a: Extent, b: Extent): Extent {
  return { tool: a.tool === b.tool ? a.tool : null, model: a.model === b.model ? a.model : null };
}

export function contains(outer: Extent, inner: Extent): boolean {
  return (outer.tool ?? inner.tool) === inner.tool && (outer.model ?? inner.model) === inner.model;
}

type Sum = Tally & { doubt: number };

function addTo(sum: Sum, cell: Sum, sign = 1): Sum {
  sum.failures += sign * cell.failures;
  sum.expected += sign * cell.expected;
  sum.doubt += sign * cell.doubt;
  return sum;
}

const newSum = (): Sum => ({ failures: 0, expected: 0, doubt: 0 });

function evidenceBetween(outer: Sum, inner: Sum): number {
  const part = addTo({ ...outer }, inner, -1);
  return part.expected > 0 ? evidenceOfRise(part, Math.max(0, part.doubt / part.expected)) : 0;
}

/**
 * A wider or narrower extent in which a single rise explains the failures clearly better, if there is one. With
 * `joinsUnlike`, one whose other cells have risen too is taken even though they rose by another factor: a fault that
 * fails a fixed share of calls multiplies a low baseline far more than a high one.
 */
export function betterExtent(cells: readonly CellTally[], current: Extent, joinsUnlike: boolean): Extent | undefined {
  const own = newSum();
  const candidates = new Map<number, { extent: Extent; sum: Sum; strongestOther: Sum }>();
  for (const cell of cells) {
    const isOwn = covers(current, cell.tool, cell.model);
    if (isOwn) addTo(own, cell);
    for (const extent of cell.extents) {
      if (!contains(extent, current) && !contains(current, extent)) continue;
      const candidate = entryOf(candidates, extent.key, () => ({ extent, sum: newSum(), strongestOther: newSum() }));
      addTo(candidate.sum, cell);
      if (!isOwn && evidenceOfRise(cell) > evidenceOfRise(candidate.strongestOther)) candidate.strongestOther = cell;
    }
  }

  function scoreOf({ extent, sum, strongestOther }: { extent: Extent; sum: Sum; strongestOther: Sum }): number {
    const widening = breadthOf(extent) - breadthOf(current);
    if (widening <= 0) return evidenceBetween(own, sum) < PART_EVIDENCE ? evidenceOfRise(sum) : 0;
    // Few faults reach every tool on every model.
    const handicap = breadthOf(extent) === 2 ? SWITCH_EVIDENCE : 0;
    const alike = evidenceBetween(sum, own) >= PART_EVIDENCE ? evidenceOfRise(sum) - handicap : 0;
    if (!joinsUnlike || widening > 1 || handicap > 0) return alike;
    // One other cell could be a problem of its own, so it is left out.
    const others = evidenceBetween(sum, addTo({ ...own }, strongestOther));
    return Math.max(alike, evidenceOfRise(own) + others - PART_EVIDENCE);
  }

  let best: Extent | undefined;
  let toBeat = evidenceOfRise(own) + (breadthOf(current) === 2 ? 0 : SWITCH_EVIDENCE);
  for (const candidate of [...candidates.values()].sort((a, b) => breadthOf(a.extent) - breadthOf(b.extent))) {
    const { tool, model } = candidate.extent;
    const score = tool === current.tool && model === current.model ? 0 : scoreOf(candidate);
    if (score > toBeat) [best, toBeat] = [{ tool, model }, score];
  }
  return best;
}
