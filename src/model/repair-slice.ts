import { z } from "zod";
import { formatCount, truncate } from "../shared/format.ts";
import { suspectSchema } from "./alert.ts";

const valueConditionSchema = z.object({
  field: z.enum(["tool", "model", "harnessVersion", "program", "labels", "experiments"]),
  /** Of one dimension. This is the shape in which erasure finds a label. */
  anyOf: z.array(suspectSchema),
});
export type ValueCondition = z.infer<typeof valueConditionSchema>;

const shapeConditionSchema = z.object({
  field: z.literal("arguments"),
  /** Null stands for an array's first item, the only one whose shape is kept. */
  path: z.array(z.string().nullable()),
  test: z.enum(["given", "absent", "empty", "type", "minSize"]),
  type: z.string().optional(),
  size: z.number().optional(),
});
export type ShapeCondition = z.infer<typeof shapeConditionSchema>;

export const conditionSchema = z.union([valueConditionSchema, shapeConditionSchema]);
export type Condition = z.infer<typeof conditionSchema>;

/** The calls in which a fault lives: those that meet every condition. With none, it is all calls. */
export type Slice = readonly Condition[];

/** Such as `arguments.edits[].line` or `labels.os`. */
export function subjectOf(condition: Condition): string {
  if (condition.field === "arguments")
    return `arguments${condition.path.map((key) => (key === null ? "[]" : `.${key}`)).join("")}`;
  const { field, anyOf } = condition;
  return field === "labels" || field === "experiments" ? `${field}.${anyOf[0]?.dimension}` : field;
}

export const minSizeText = ({ size = 0, type }: ShapeCondition): string =>
  `${formatCount(size)} or more ${type === "string" ? "characters" : "items"}`;

function conditionText(condition: Condition): string {
  if (condition.field !== "arguments")
    return condition.anyOf.map(({ dimension, value }) => `${dimension}=${truncate(value, 80)}`).join(" or ");
  // A model chose these keys. As one word, they cannot pass for a sentence of ours.
  const subject = subjectOf(condition).replace(/\s/g, "·");
  return {
    given: subject,
    absent: `no ${subject}`,
    empty: `${subject} empty`,
    type: `${subject} of type ${condition.type}`,
    minSize: `${subject} of ${minSizeText(condition)}`,
  }[condition.test];
}

/** What follows "calls with": `os=win32 and arguments.edits empty`. */
export const sliceText = (slice: Slice): string => slice.map(conditionText).join(" and ");
