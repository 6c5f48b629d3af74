/** The tools and models that a problem affects. Null stands for all of them. */
export interface Extent {
  tool: string | null;
  model: string | null;
}

export function covers(extent: Extent, tool: string, model: string): boolean {
  return (extent.tool ?? tool) === tool && (extent.model ?? model) === model;
}

export function overlaps(a: Extent, b: Extent): boolean {
  const meet = (x: string | null, y: string | null): boolean => x === null || y === null || x === y;
  return meet(a.tool, b.tool) && meet(a.model, b.model);
}
