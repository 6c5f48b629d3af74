import { z } from "zod";
import { type Finding, VERSION_DIMENSION } from "./alert.ts";

export const RELEASE_REGRESSION = "release_regression";
export const LABEL_REGRESSION = "label_regression";

/** The version that an alert names as its suspect. */
export const suspectVersion = ({ suspects }: Pick<Finding, "suspects">): string | undefined =>
  suspects.find(({ dimension }) => dimension === VERSION_DIMENSION)?.value;

export const releaseVerdictSchema = z
  .enum(["promote", "roll_back", "too_early"])
  .describe("`promote` means that harm beyond the margins is ruled out, not only that none was seen");
export type ReleaseVerdict = z.infer<typeof releaseVerdictSchema>;

export const releaseMeasureSchema = z.enum(["failures", "new_group", "latency", "empty_results", "reasoning", "cache"]);
export type ReleaseMeasure = z.infer<typeof releaseMeasureSchema>;

const sideSchema = z.object({
  value: z.number().describe("A share of calls or, for latency, the geometric mean in ms"),
  calls: z.number(),
  sessions: z.number(),
  users: z.number().describe("The independent observations. A session with no userId counts as a user"),
});

export const releaseComparisonSchema = z.object({
  measure: releaseMeasureSchema,
  errorClass: z.string().nullable().describe("Null for failures of any class, and for other measures"),
  tool: z.string().nullable().describe("Null for every tool, and for model calls"),
  model: z.string().nullable(),
  label: z.object({ dimension: z.string(), value: z.string() }).nullable(),
  release: sideSchema,
  baseline: sideSchema.describe("Weighted to the release's tools, models, labels and times"),
  change: z.number().describe("A difference of shares or, for latency, a relative change"),
  low: z.number().describe("A 95% interval for the change, which holds however often it is read"),
  high: z.number(),
});
export type ReleaseComparison = z.infer<typeof releaseComparisonSchema>;

export const releaseCheckSchema = releaseComparisonSchema.extend({
  margin: z.number().describe("The largest change that may go unnoticed"),
  state: z.enum(["within_margin", "undecided", "worse"]),
});
export type ReleaseCheck = z.infer<typeof releaseCheckSchema>;

const groupSchema = z.object({ id: z.string(), tool: z.string(), count: z.number() });

export const releaseHarmSchema = releaseComparisonSchema.extend({
  failures: z.number().describe("The release's calls that failed, were empty, or lost reasoning or cache"),
  hiddenFailures: z.number().describe("Those of `failures` that were reported as ok"),
  affectedSessions: z.number().describe("One user's sessions count as one"),
  groups: z.array(groupSchema).describe("The error groups that account for it"),
  backfill: z.boolean().describe("Seen in imported history alone"),
});
export type ReleaseHarm = z.infer<typeof releaseHarmSchema>;

export const judgementSchema = z.object({
  verdict: releaseVerdictSchema,
  reasons: z.array(z.string()),
  comparedWith: z
    .enum(["concurrent", "previous", "nothing"])
    .describe("The older versions that ran at the same time or, with none, the release before"),
  baselineVersions: z.array(z.string()),
  sessions: z.number().describe("Those of the release that were read"),
  harms: z.array(releaseHarmSchema).describe("Why it is to be rolled back, the most certain first"),
  checks: z.array(releaseCheckSchema).describe("Each tool, model and label value beside the baseline"),
  unjudgedTools: z.array(z.string()).describe("Too rare to judge, so `promote` says nothing of them"),
  needs: z
    .object({ sessions: z.number(), minutes: z.number().nullable().describe("At the pace so far") })
    .nullable()
    .describe("About how much more traffic `too_early` waits for. Null when traffic alone will not settle it"),
  newGroups: z.array(groupSchema).describe("Errors that the baseline did not have"),
});
export type Judgement = z.infer<typeof judgementSchema>;

export const releaseSchema = judgementSchema.extend({
  service: z.string(),
  environment: z.string(),
  version: z.string(),
  firstSeen: z.iso.datetime(),
  lastSeen: z.iso.datetime(),
  calls: z.number().describe("All its tool calls"),
  share: z.number().describe("Of the tool calls in the latest hour that had any"),
  isFinal: z.boolean().describe("Its rollout is over, so later traffic does not change the verdict"),
  asOf: z.iso
    .datetime()
    .nullable()
    .describe(
      "Calls that came after this may not be in the verdict. Null unless `maxAgeSeconds` allowed an earlier one",
    ),
  newGroups: z
    .array(groupSchema.extend({ title: z.string(), errorClass: z.string() }))
    .describe("Error groups that were first seen on it, and that the baseline did not have"),
});
export type Release = z.infer<typeof releaseSchema>;

export const versionTrafficSchema = z.object({
  version: z.string(),
  points: z.array(z.object({ time: z.iso.datetime(), calls: z.number() })),
});
export type VersionTraffic = z.infer<typeof versionTrafficSchema>;
