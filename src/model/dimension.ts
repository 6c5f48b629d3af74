import { z } from "zod";
import { LABEL_PREFIX } from "./label.ts";

export const DIMENSIONS = ["tool", "model", "harnessVersion", "mcpServer", "service", "environment"] as const;
const byLabel = z.templateLiteral([LABEL_PREFIX, z.string().min(1)]);

const expected = (names: readonly string[]) => ({ error: `expected ${names.join(", ")} or ${LABEL_PREFIX}NAME` });

/** What calls can be grouped by. */
export const dimensionSchema = z.union([z.enum(DIMENSIONS), byLabel], expected(DIMENSIONS));
export type Dimension = z.infer<typeof dimensionSchema>;

/** A series can also be split by error group. */
export const splitSchema = z.union([z.enum([...DIMENSIONS, "groupId"]), byLabel], expected([...DIMENSIONS, "groupId"]));
export type Split = z.infer<typeof splitSchema>;
