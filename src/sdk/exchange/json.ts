// Bodies come from any gateway and any version of an API, so each field is read for what it is, never assumed.

export type Json = Record<string, unknown>;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): Json => (isObject(value) ? value : {});

export const asObjects = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);

/** Undefined for empty text too. */
export const asText = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

const MAX_COUNT = 1e12;

/** Some loggers and gateways write numbers as text. */
export function asCount(value: unknown): number | undefined {
  const count = typeof value === "number" || asText(value) ? Number(value) : Number.NaN;
  return Number.isInteger(count) && count >= 0 && count <= MAX_COUNT ? count : undefined;
}

/** Undefined when none of them is a count. */
export function sumOfCounts(...values: unknown[]): number | undefined {
  const counts = values.map(asCount).filter((count) => count !== undefined);
  return counts.length > 0 ? asCount(counts.reduce((sum, count) => sum + count)) : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same text for the same value, whatever the order of its keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, inner) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}

/** Adds a streamed fragment to a field of text. */
export function append(target: Json, field: string, fragment: unknown): void {
  if (typeof fragment === "string") target[field] = (asText(target[field]) ?? "") + fragment;
}
