import { z } from "zod";
import { formatDuration } from "../shared/format.ts";
import type { RecordKind } from "./record-kind.ts";

/** Each is a column of the totals. */
export const SERIES_NAME_KINDS = ["tool", "model", "harnessVersion", "service", "environment"] as const;
export type SeriesNameKind = (typeof SERIES_NAME_KINDS)[number];

export const NAME_KINDS = [...SERIES_NAME_KINDS, "experiment", "variant", "label"] as const;
export type NameKind = (typeof NAME_KINDS)[number];

/** What a name is counted under once its limit is reached. */
export const OTHER = "(other)";

const clockSkewSchema = z.object({
  kind: z.literal("clock_skew"),
  service: z.string(),
  environment: z.string(),
  offsetMs: z.number().describe("How far the sender's clock is ahead, in whole minutes; below 0 when it is behind"),
  lastAt: z.iso.datetime(),
});
export type ClockSkew = z.infer<typeof clockSkewSchema>;

const foldedNamesSchema = z.object({
  kind: z.literal("folded_names"),
  field: z.enum(NAME_KINDS),
  lastAt: z.iso.datetime(),
});

/** Something that was changed in accepted events, and that their sender should put right. */
const intakeWarningSchema = z.discriminatedUnion("kind", [clockSkewSchema, foldedNamesSchema]);
export type IntakeWarning = z.infer<typeof intakeWarningSchema>;

const message = { message: z.string() };
export const intakeWarningViewSchema = z.union([clockSkewSchema.extend(message), foldedNamesSchema.extend(message)]);
export type IntakeWarningView = z.infer<typeof intakeWarningViewSchema>;

/** Every process that takes events writes these. They differ only in `lastAt`, so any of them may win. */
export const INTAKE_WARNING: RecordKind<IntakeWarning> = {
  name: "intake_warning",
  schema: intakeWarningSchema,
  id: (one) => (one.kind === "clock_skew" ? JSON.stringify([one.service, one.environment, one.offsetMs]) : one.field),
  time: ({ lastAt }) => Date.parse(lastAt),
};

export function warningText(warning: IntakeWarning): string {
  if (warning.kind === "folded_names") {
    const { field } = warning;
    return (
      `Too many distinct ${field} names are in use, so new ones are counted as ${OTHER}. ` +
      `Keep ids out of the name, or raise distinctNames.${field}`
    );
  }
  const { offsetMs } = warning;
  return (
    `The sender's clock is about ${formatDuration(Math.abs(offsetMs))} ${offsetMs > 0 ? "ahead" : "behind"}, ` +
    "so its events were moved by that much. Check its clock and its time zone"
  );
}
