import type { z } from "zod";

type Container = Record<PropertyKey, unknown>;

const BOOLEANS = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

/** raw_days and raw-days as rawDays. */
export function camelCase(key: string): string {
  return key.replace(/[-_ ]([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/**
 * Corrects in place what the schema refused but can only mean one thing: "30" for 30, `yes` for true, WARN for warn,
 * snake_case for camelCase. Tells whether anything changed.
 */
export function correctInPlace(root: unknown, issues: readonly z.core.$ZodIssue[]): boolean {
  let changed = false;
  for (const issue of issues) {
    if (issue.code === "unrecognized_keys") {
      const section = containerAt(root, issue.path);
      for (const key of issue.keys) {
        if (!section || camelCase(key) in section) continue;
        section[camelCase(key)] = section[key];
        changed = delete section[key];
      }
      continue;
    }
    const [section, key = ""] = [containerAt(root, issue.path.slice(0, -1)), issue.path.at(-1)];
    const given = section?.[key];
    const meant = typeof given === "string" ? meantBy(given.trim().toLowerCase(), issue) : undefined;
    if (!section || meant === undefined) continue;
    section[key] = meant;
    changed = true;
  }
  return changed;
}

function meantBy(text: string, issue: z.core.$ZodIssue): unknown {
  if (issue.code === "invalid_value") return issue.values.find((value) => String(value).toLowerCase() === text);
  if (issue.code !== "invalid_type") return undefined;
  if (issue.expected === "boolean") return BOOLEANS.get(text);
  return issue.expected === "number" && /^-?\d+(?:\.\d+)?$/.test(text) ? Number(text) : undefined;
}

function containerAt(root: unknown, path: readonly PropertyKey[]): Container | undefined {
  const asContainer = (value: unknown): Container | undefined =>
    typeof value === "object" && value !== null ? (value as Container) : undefined;
  return path.reduce((container, key) => asContainer(container?.[key]), asContainer(root));
}
