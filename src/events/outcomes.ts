import { z } from "zod";
import { commonFields, name, wholeQuantity } from "./common.ts";

const FILES_PER_CHANGE = 1000;
const LINES_PER_FILE = 20_000;
const MASKS_PER_LINE = 16;
const YEAR_SECONDS = 366 * 24 * 60 * 60;

const share = z.number().min(0).max(1);
// Only digests pass, so that a harness cannot store code here by mistake.
const digest = z.string().regex(/^[0-9a-f]{8,32}$/, "expected a digest of 8 to 32 hex digits");

export const userMessageSchema = z
  .strictObject({
    type: z.literal("user_message"),
    ...commonFields,
    text: z
      .string()
      .optional()
      .describe("Stored only while it waits for the satisfaction judge, and never when there is none"),
    size: wholeQuantity.optional().describe("Its length in characters, in place of `text`"),
    satisfaction: share
      .optional()
      .describe("The harness's own score of the work that this message answers, from 0 (bad) to 1 (good)"),
    opening: z
      .boolean()
      .optional()
      .describe("The first message of a conversation, which answers nothing and is not judged"),
  })
  .describe("What a user said, for satisfaction");
export type UserMessage = z.infer<typeof userMessageSchema>;

export const changedFileSchema = z.strictObject({
  name: digest.describe("The digest of the last two parts of the file's path"),
  lines: z
    .array(
      z.strictObject({
        digest,
        /** Which copy of this line in the file it is, when not the first. */
        copy: z.int().min(2).optional(),
        /** The line's digest with each of its identifiers masked in turn, by which a rename is recognised. */
        masked: z.array(digest).max(MASKS_PER_LINE).optional(),
      }),
    )
    .max(LINES_PER_FILE),
});

export const codeChangeSchema = z
  .strictObject({
    type: z.literal("code_change"),
    ...commonFields,
    repository: name.describe("The name that `toolnines keep-rate` checks it under"),
    saltId: digest.describe("Tells whether a checker holds the same salt, which is itself never sent"),
    files: z
      .array(changedFileSchema)
      .max(FILES_PER_CHANGE)
      .describe("Digests of the lines that were written, made by the SDK"),
  })
  .describe("An edit by the agent, for Keep Rate");

export const codeCheckSchema = z
  .strictObject({
    type: z.literal("code_check"),
    ...commonFields,
    changeId: name.describe("The id of a `code_change` in the same session"),
    afterSeconds: z.int().min(1).max(YEAR_SECONDS).describe("The interval that this check is for"),
    lines: wholeQuantity.describe("The lines that the change wrote"),
    kept: wholeQuantity.describe("Those that are still there"),
  })
  .refine(({ kept, lines }) => kept <= lines, { path: ["kept"], error: "more than `lines`" })
  .describe("How many of a change's lines are left. The first check for an interval stands");
export type CodeCheck = z.infer<typeof codeCheckSchema>;

export const evalResultSchema = z
  .strictObject({
    type: z.literal("eval_result"),
    ...commonFields,
    suite: name.optional().describe("The set of tasks that it belongs to"),
    task: name.describe("Several results for one task are trials, and are averaged"),
    score: share.optional().describe("Give this or `passed`"),
    passed: z.boolean().optional().describe("In place of a score of 1 or 0"),
  })
  .refine(({ score, passed }) => score !== undefined || passed !== undefined, {
    path: ["score"],
    error: "give `score` (0 to 1) or `passed`",
  })
  .describe("One task's result in an offline eval. With `task` and a score, `type` can be left out");

/** The events that tell how the agent's work was received. */
export const outcomeSchemas = [userMessageSchema, codeChangeSchema, codeCheckSchema, evalResultSchema] as const;
export type Outcome = z.infer<(typeof outcomeSchemas)[number]>;
