import { covers, type Extent } from "./detector.ts";
import { evidenceOfRise, type Tally } from "./evidence.ts";
import { entryOf } from "./maps.ts";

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

function contains(outer: Extent, inner: Extent): boolean {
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

/** A wider or narrower extent in which a single rise explains the failures clearly better, if there is one. */
export function betterExtent(cells: readonly CellTally[], current: Extent): Extent | undefined {
  const own = newSum();
  const sums = new Map<number, { extent: Extent; sum: Sum }>();
  for (const cell of cells) {
    if (covers(current, cell.tool, cell.model)) addTo(own, cell);
    for (const extent of cell.extents) {
      if (!contains(extent, current) && !contains(current, extent)) continue;
      addTo(entryOf(sums, extent.key, () => ({ extent, sum: newSum() })).sum, cell);
    }
  }
  // Few faults reach every tool on every model.
  const scoreOf = (extent: Extent, sum: Sum): number =>
    evidenceOfRise(sum) - (breadthOf(extent) === 2 ? SWITCH_EVIDENCE : 0);
  let best: Extent | undefined;
  let toBeat = scoreOf(current, own) + SWITCH_EVIDENCE;
  for (const { extent, sum } of [...sums.values()].sort((a, b) => breadthOf(a.extent) - breadthOf(b.extent))) {
    const isWider = breadthOf(extent) > breadthOf(current);
    const fits = isWider ? evidenceBetween(sum, own) >= PART_EVIDENCE : evidenceBetween(own, sum) < PART_EVIDENCE;
    if (fits && scoreOf(extent, sum) > toBeat)
      [best, toBeat] = [{ tool: extent.tool, model: extent.model }, scoreOf(extent, sum)];
  }
  return best;
}
