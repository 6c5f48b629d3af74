import { hash } from "node:crypto";

/** Sixteen hex digits that depend on the parts alone, so that two processes name the same thing alike. */
export function stableId(...parts: readonly (string | number | null)[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 16);
}
