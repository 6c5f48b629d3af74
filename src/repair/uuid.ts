import { stableId } from "../shared/digest.ts";

/** An id that depends on the parts alone, in the shape of a version 4 UUID, which Linear and Cursor insist on. */
export function stableUuid(...parts: readonly (string | number)[]): string {
  const hex = stableId("high", ...parts) + stableId("low", ...parts);
  return [hex.slice(0, 8), hex.slice(8, 12), `4${hex.slice(13, 16)}`, `8${hex.slice(17, 20)}`, hex.slice(20)].join("-");
}
