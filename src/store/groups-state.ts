import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";

const decisionSchema = z.object({
  groupId: z.string(),
  /** Null once it is withdrawn. The record stays, so that the evaluator learns of that too. */
  errorClass: z.string().nullable(),
  /** What totals whose calls have expired go back to. */
  classBefore: z.string(),
  note: z.string(),
  decidedAt: z.number(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** A user's word on a group's class. Written by the API. */
export const DECISIONS: RecordKind<Decision> = {
  name: "group_decision",
  schema: decisionSchema,
  id: ({ groupId }) => groupId,
  time: ({ decidedAt }) => decidedAt,
  isActive: ({ errorClass }) => errorClass !== null,
};

const linkSchema = z.object({
  ownId: z.string(),
  groupId: z.string(),
  /** The title of a group that holds several fingerprints, none of whose own titles would be true of it. */
  title: z.string().default(""),
  /** A user split it off, so no template merges its group. */
  isPinned: z.boolean().default(false),
});

/** Points a fingerprint, named by the id that its own group would have, to its group, whatever template it fits. */
export const LINKS: RecordKind<z.infer<typeof linkSchema>> = {
  name: "group_link",
  schema: linkSchema,
  id: ({ ownId }) => ownId,
};

const mergeSchema = z.object({
  groupId: z.string(),
  intoId: z.string(),
  /** That of the group which lives on, when a user merged them. */
  title: z.string().default(""),
  origin: z.enum(["upgrade", "template", "request"]).default("upgrade"),
  at: z.number().default(0),
});
export type StoredMerge = z.infer<typeof mergeSchema>;

/** A group whose errors now go to another, so that its silence says nothing of a fix. A split removes it. */
export const MERGES: RecordKind<StoredMerge> = {
  name: "group_merge",
  schema: mergeSchema,
  id: ({ groupId }) => groupId,
};

const ofTool = z.object({ id: z.string(), service: z.string(), environment: z.string(), tool: z.string() });

const templateSchema = ofTool.extend({
  title: z.string(),
  groupId: z.string(),
  /** A user split its group up. The record stays, so that it is not learned again. */
  isRejected: z.boolean(),
});

/** Written by the evaluator, and rejected by the API. */
export const TEMPLATES: RecordKind<z.infer<typeof templateSchema>> = {
  name: "group_template",
  schema: templateSchema,
  id: ({ id }) => id,
  isActive: ({ isRejected }) => !isRejected,
};

const regroupingSchema = ofTool.extend({
  action: z.enum(["merge", "split"]),
  groupId: z.string(),
  at: z.number(),
  isStarted: z.boolean(),
});
export type Regrouping = z.infer<typeof regroupingSchema>;

/** A queue of the groups whose stored calls have yet to follow a merge or a split. */
export const REGROUPINGS: RecordKind<Regrouping> = {
  name: "regrouping",
  schema: regroupingSchema,
  id: ({ id }) => id,
  time: ({ at }) => at,
};

/** As much of the repairs as tells which groups have one. A group's repair has the group's id. Only for reading. */
export const REPAIR_STATES: RecordKind<{ id: string; state: string; filing?: unknown }> = {
  name: "repair",
  schema: z.object({ id: z.string(), state: z.string(), filing: z.unknown().optional() }),
  id: ({ id }) => id,
};

const markSchema = z.object({ name: z.enum(["linkedVersion", "decisionsAppliedUpTo"]), value: z.number() });

export const MARKS: RecordKind<z.infer<typeof markSchema>> = {
  name: "group_mark",
  schema: markSchema,
  id: ({ name }) => name,
};

const requestSchema = z.object({ id: z.string(), requestedAt: z.number(), from: z.number(), dryRun: z.boolean() });
export type ReclassifyRequest = z.infer<typeof requestSchema>;

/** Written by the API. One that is no dry run also has every process read the rule files again. */
export const RECLASSIFY_REQUESTS: RecordKind<ReclassifyRequest> = {
  name: "reclassify_request",
  schema: requestSchema,
  id: ({ id }) => id,
  time: ({ requestedAt }) => requestedAt,
  isActive: ({ dryRun }) => !dryRun,
};

export const classChangeSchema = z.object({ from: z.string(), to: z.string(), rule: z.string(), calls: z.number() });
export type ClassChange = z.infer<typeof classChangeSchema>;

const progressSchema = z.object({
  id: z.string(),
  /** The event time before which every failure has been looked at. */
  doneUpTo: z.number(),
  examined: z.number(),
  changes: z.array(classChangeSchema),
  state: z.enum(["running", "done", "failed"]),
  error: z.string().nullable(),
});
export type ReclassifyProgress = z.infer<typeof progressSchema>;

/** Written by the evaluator. */
export const RECLASSIFY_PROGRESS: RecordKind<ReclassifyProgress> = {
  name: "reclassify_progress",
  schema: progressSchema,
  id: ({ id }) => id,
};
