import { z } from "zod";

/** One item may stand where a list of them can. A fault is then reported at the item's own place. */
function oneOrMore<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), z.array(item).min(1));
}

/** YAML reads `code: 404` as a number. */
const asText = (value: unknown): unknown => (typeof value === "number" ? `${value}` : value);

const example = z.preprocess(
  (value) => (typeof value === "string" ? { message: value } : value),
  z.strictObject({
    tool: z.string().default("tool"),
    message: z.string().default(""),
    type: z.string().default(""),
    code: z.preprocess(asText, z.string()).default(""),
    stack: z.string().default(""),
  }),
);

export function ruleFileSchema(pattern: z.ZodType<string>, errorClass: z.ZodType<string>) {
  const patterns = oneOrMore(z.preprocess(asText, pattern)).optional();
  const condition = z
    .strictObject({
      tool: patterns,
      type: patterns,
      code: patterns,
      httpStatus: patterns,
      exitCode: patterns,
      summary: patterns,
      message: patterns,
    })
    .refine((fields) => Object.keys(fields).length > 0, {
      error: "names nothing to match on",
      when: ({ issues }) => issues.length === 0,
    });
  const rule = z.strictObject({
    name: z.string().regex(/^[^\s(][^\p{Cc}]{0,79}$/u, "expected a short name such as index-not-ready"),
    class: errorClass,
    reason: z.string().min(1),
    match: oneOrMore(condition),
    unless: oneOrMore(condition).default([]),
    examples: oneOrMore(example),
    counterexamples: oneOrMore(example).default([]),
  });
  return z.strictObject(
    { rules: z.array(rule).default([]) },
    {
      error: ({ code }) =>
        code === "invalid_type" ? 'expected the heading "rules:", with the list below it' : undefined,
    },
  );
}

export type RuleSource = z.output<ReturnType<typeof ruleFileSchema>>["rules"][number];
export type Condition = RuleSource["match"][number];
