// Typed looks into JSON that another program wrote, where any field may be missing or of another type.

export { asObject, asObjects, asText, isObject, type Json as JsonObject } from "../../sdk/exchange/json.ts";

export const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

export function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) return value.some((inner) => nestsDeeperThan(inner, depth - 1));
  for (const key in value) if (nestsDeeperThan((value as Record<string, unknown>)[key], depth - 1)) return true;
  return false;
}
