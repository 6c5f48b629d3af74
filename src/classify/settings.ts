import { z } from "zod";
import type { BUILT_IN_CLASSES } from "../events/error-classes.ts";
import type { SettingsOf } from "../shared/settings.ts";

const BUILT_IN: Record<(typeof BUILT_IN_CLASSES)[number], string> = {
  InvalidArguments: "The model's call was wrong",
  UnexpectedEnvironment: "The world is not as the context said",
  ProviderError: "A vendor behind the tool failed",
  UserAborted: "Cancelled or refused",
  Timeout: "Ran out of time",
  Unknown: "A bug in the harness or the tool",
};

const className = z
  .string()
  .regex(/^[A-Z][A-Za-z0-9]{0,39}$/, "expected a name such as PolicyBlocked")
  .refine((name) => !Object.hasOwn(BUILT_IN, name), "is a built-in class");

const resultShape = z.strictObject({
  tool: z.string().min(1).optional().describe("The tools that it applies to; `*` stands for any text"),
  matches: z
    .union([z.string().min(1), z.number(), z.boolean()])
    .describe("The first line of a text result, or the value of `field`; `*` stands for any text"),
  field: z.string().min(1).optional().describe("The dotted path of a field in a JSON result"),
  messageField: z.string().min(1).optional().describe("The dotted path of the field that holds the message"),
});

export const resultRulesSchema = z.strictObject({
  shapes: z.array(resultShape).default([]).describe("Your own forms of result that are errors"),
  ignoreTools: z
    .array(z.string().min(1))
    .default([])
    .describe("Tools whose results are never hidden failures; `*` stands for any text"),
});

export const classifySettings = {
  rules: z
    .union([
      z
        .string()
        .min(1)
        .transform((path) => [path]),
      z.array(z.string().min(1)),
    ])
    .default([])
    .describe("Your own rule files, or folders of them, tried in this order before the shipped rules"),
  expectedClasses: z
    .record(className, z.string().min(1), {
      error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : undefined),
    })
    .default({})
    .describe("Expected error classes of your own: each name with what it means"),
  hiddenFailures: resultRulesSchema.prefault({}).describe("How the results of calls that report success are judged"),
  maxGroups: z
    .int()
    .min(4)
    .default(20_000)
    .describe("Distinct groups of Unknown errors, and as many of expected ones. One tool may take a quarter"),
  habitRules: z.string().optional().describe("A file of habit rules, added to the shipped rules/habits.yaml"),
};
export type ClassifySettings = SettingsOf<typeof classifySettings>;

type ClassSettings = Pick<ClassifySettings, "expectedClasses">;

/** Every valid class, with what it means. */
export function errorClasses({ expectedClasses }: ClassSettings): Map<string, string> {
  return new Map(Object.entries({ ...BUILT_IN, ...expectedClasses }));
}

export function errorClassNames(settings: ClassSettings): string[] {
  return [...errorClasses(settings).keys()];
}

/** Finds a class however its name is cased or spaced: `invalid_arguments` is `InvalidArguments`. */
export function createClassFinder(settings: ClassSettings): (name: string) => string | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
  const byBareName = new Map(errorClassNames(settings).map((name) => [bare(name), name]));
  return (name) => byBareName.get(bare(name));
}

export function noSuchClass(name: string, settings: ClassSettings): string {
  const known = errorClassNames(settings).join(", ");
  return `"${name}" is no error class. There are ${known}. Add your own under expectedClasses in the settings.`;
}
