import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { severitySchema } from "./alert.ts";
import { effortSchema, outcomeSchema } from "./cost.ts";
import { schemaChangeSchema } from "./invalid-arguments.ts";
import type { RecordKind } from "./record-kind.ts";
import { exposureSchema } from "./repair-exposure.ts";

/** The kind of a problem that is one error group. Any other problem has the kind of its alert. */
export const ERROR_GROUP = "error_group";

export const problemSchema = z.object({
  id: z.string().describe("For an error group, the group's id"),
  kind: z.string().describe("error_group, schema_change, or the kind of the alert"),
  service: z.string(),
  environment: z.string(),
  tool: z.string().nullable(),
  model: z.string().nullable(),
  errorClass: z.string().nullable(),
  title: z.string(),
});
export type Problem = z.infer<typeof problemSchema>;

/** A problem, and when its latest run of failures began. */
export interface Episode {
  problem: Problem;
  since: number;
}

export const isUnknownGroup = ({ kind, errorClass }: Problem): boolean =>
  kind === ERROR_GROUP && errorClass === UNKNOWN;

const originSchema = z.enum(["alert", "sweep", "request"]);
const trackerSchema = z.enum(["github", "linear"]);
export type TrackerName = z.infer<typeof trackerSchema>;

export const repairStateSchema = z
  .enum(["open", "verifying", "verified", "declined"])
  .describe("`verifying` is closed but not yet proven by traffic; `declined` was closed as not planned");
export type RepairState = z.infer<typeof repairStateSchema>;

const historyEntrySchema = z.object({
  at: z.iso.datetime(),
  event: z
    .string()
    .describe("Such as opened, recurred, filed, agent_started, agent_ended, closed, declined, verified and reopened"),
  text: z.string(),
  url: z.string().nullable(),
});

const verificationSchema = z.object({
  closedAt: z.iso.datetime(),
  verifiedAt: z.iso.datetime().nullable(),
  calls: z.number().describe("Calls since the close that may hold the fix, and would have met the fault"),
  failures: z.number(),
  expected: z.number().describe("The failures that those calls would have had without a fix"),
  summary: z.string(),
});
export type Verification = z.infer<typeof verificationSchema>;

/** What the traffic since the close says of a fix. */
export interface FixAssessment extends Pick<Verification, "calls" | "failures" | "expected" | "summary"> {
  outcome: "waiting" | "verified" | "failing";
  /** When the fault goes on in another form: where it does, and its group unless that form is an empty result. */
  otherForm?: { versions: string[]; groupId: string };
}

const harmSchema = z.object({
  failures: z.number().describe("In the last seven days"),
  sessions: z.number(),
  wastedTokens: z.number().describe("Estimated: what the last day's failures left in the context, and its rereading"),
  cost: z
    .object({
      cases: z.number(),
      sessions: z.number(),
      outcomes: z.record(outcomeSchema, z.number()),
      unknown: z.number(),
      perCase: effortSchema,
    })
    .nullable()
    .default(null)
    .describe("What the agent did next, in a sample of those sessions. Null when no failure could be followed."),
});
export type Harm = z.infer<typeof harmSchema>;

export const NO_HARM: Harm = { failures: 0, sessions: 0, wastedTokens: 0, cost: null };

export const repairSchema = problemSchema.extend({
  state: repairStateSchema,
  origin: originSchema,
  /** Someone asked for it, so the daily cap does not hold it back. */
  isRequested: z.boolean(),
  severity: severitySchema.nullable(),
  createdAt: z.number(),
  /** When the latest episode of the problem began and, if it has, ended. */
  since: z.number(),
  until: z.number().nullable(),
  /** When the first episode began, if this is a later one. The usual rate is that of the week before it. */
  firstSince: z.number().nullable().default(null),
  alertIds: z.array(z.string()),
  incidentIds: z.array(z.string()),
  harm: harmSchema,
  schemaChanges: z.array(schemaChangeSchema).default([]).describe("The releases that made a tool refuse arguments"),
  /** Set when the issue is queued, so that changing a route never files a second one. */
  filing: z.object({ tracker: trackerSchema, project: z.string(), at: z.number() }).nullable(),
  /** When the issue's text was last written. */
  rewrittenAt: z.number(),
  /** The state of the issue that this repair has acted on. */
  seenIssue: z.string().nullable(),
  /** The key of the issue, or its absence, that the history has told of. */
  seenIssueKey: z.string().optional(),
  /** Goes up with each reopening. A round gets one agent. */
  round: z.number(),
  agentOrder: z.object({ round: z.number(), at: z.number(), seen: z.string().nullable() }).nullable(),
  verification: verificationSchema.nullable().describe("Null unless it is verifying or verified"),
  /** Read at the close. */
  exposure: exposureSchema.nullable().default(null),
  /** Versions on which the fault only changed its form. */
  disprovedVersions: z.array(z.string()).default([]),
  /** The groups of those forms. */
  otherGroupIds: z.array(z.string()).default([]),
  /** Why it was declined with no person asking, and what it goes back to when that is undone. */
  setAside: z
    .object({
      reason: z.enum(["reclassified", "merged"]),
      state: repairStateSchema,
      verification: verificationSchema.nullable(),
    })
    .nullable()
    .default(null),
  history: z.array(historyEntrySchema).describe("The oldest first"),
  /** How many entries there have ever been; `history` keeps the latest. */
  newsCount: z.number(),
});
export type Repair = z.infer<typeof repairSchema>;

/** Written by the repair planner alone. */
export const REPAIR: RecordKind<Repair> = {
  name: "repair",
  schema: repairSchema,
  id: ({ id }) => id,
  time: ({ createdAt }) => createdAt,
};

const requestSchema = z.object({
  action: z.enum(["open", "close", "decline", "reopen", "retry"]),
  problem: problemSchema,
  origin: originSchema,
  at: z.number(),
  since: z.number(),
  alertId: z.string().nullable(),
  text: z.string(),
});
export type RepairRequest = z.infer<typeof requestSchema>;

/** A queue: any process adds to it, and the planner removes what it has acted on. */
export const REPAIR_REQUEST: RecordKind<RepairRequest> = {
  name: "repair_request",
  schema: requestSchema,
  id: ({ problem, at, action }) => `${problem.id}/${at}/${action}`,
  time: ({ at }) => at,
};

/** `converted` is to a discussion. `hidden` is where we may not read, so it may still be worked on. */
const absenceSchema = z.enum(["deleted", "converted", "hidden"]);
export type Absence = z.infer<typeof absenceSchema>;

export const issueSchema = z.object({
  repairId: z.string(),
  tracker: trackerSchema,
  project: z.string(),
  /** What the tracker's API knows it by. */
  ref: z.string(),
  /** What people know it by: acme/harness#12, ENG-34. */
  key: z.string(),
  url: z.string(),
  state: z.enum(["open", "closed", "declined"]),
  closedAt: z.number().nullable(),
  /** GitHub's id for it, which tells it from another issue that has come to have the same address. */
  globalId: z.string().optional(),
  /** Its first address, once it has another. */
  filedUrl: z.string().optional(),
  /** Why the tracker no longer shows it. */
  absence: absenceSchema.optional(),
});
export type Issue = z.infer<typeof issueSchema>;

/** Written by the tracker's sender alone. */
export const ISSUE: RecordKind<Issue> = { name: "issue", schema: issueSchema, id: ({ repairId }) => repairId };

export const agentRunSchema = z.object({
  repairId: z.string(),
  round: z.number(),
  provider: z.enum(["cursor", "copilot", "claude"]),
  startedAt: z.number(),
  state: z.enum(["running", "finished", "failed", "timed_out"]),
  /** The path of the run in Cursor's API. */
  ref: z.string().nullable(),
  url: z.string().nullable(),
  pullRequestUrl: z.string().nullable(),
});
export type AgentRun = z.infer<typeof agentRunSchema>;

/** Written by the agent's sender alone. */
export const AGENT_RUN: RecordKind<AgentRun> = {
  name: "agent_run",
  schema: agentRunSchema,
  id: ({ repairId }) => repairId,
  isActive: ({ state }) => state === "running",
};
