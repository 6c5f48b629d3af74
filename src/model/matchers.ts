import { z } from "zod";
import { matchesPattern } from "../sdk/wildcard.ts";
import type { Finding } from "./alert.ts";

export const MATCHED_FIELDS = ["service", "environment", "tool", "model", "errorClass", "kind", "subject"] as const;
export type Matchable = Pick<Finding, (typeof MATCHED_FIELDS)[number]>;

const pattern = z.string().min(1).max(256).optional();

export const matchersSchema = z
  .strictObject({
    service: pattern,
    environment: pattern,
    tool: pattern,
    model: pattern,
    errorClass: pattern,
    kind: pattern,
    subject: pattern,
  })
  .describe("Every field given must match. * stands for any text.");
export type Matchers = z.infer<typeof matchersSchema>;

/** An alert that spans every tool is wider than a matcher that names one, so only `*` matches it. */
export function matchesAlert(matchers: Matchers, alert: Matchable): boolean {
  return MATCHED_FIELDS.every((field) => matchesPattern(matchers[field] ?? "*", alert[field] ?? ""));
}

/** Matchers for alerts like this one. */
export function matchersFor(alert: Matchable): Matchers {
  return Object.fromEntries(MATCHED_FIELDS.flatMap((field) => (alert[field] ? [[field, alert[field]]] : [])));
}
