import type { Counts } from "../model/repair-exposure.ts";
import { sumOf } from "../shared/group-by.ts";

export function sum<Field extends string>(cells: readonly Record<NoInfer<Field>, number>[], field: Field): number {
  return sumOf(cells, (cell) => cell[field]);
}

export const countsOf = (cells: readonly Counts[]): Counts => ({
  calls: sum(cells, "calls"),
  failures: sum(cells, "failures"),
});
