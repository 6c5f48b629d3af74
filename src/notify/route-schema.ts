import { z } from "zod";
import { severitySchema } from "../model/alert.ts";

const oneOrMore = <Item extends z.ZodType<string>>(item: Item) =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item));

const names = oneOrMore(z.string().min(1)).optional();

export const matchSchema = z
  .strictObject({
    service: names,
    environment: names,
    tool: names,
    model: names,
    errorClass: names,
    kind: names,
    severity: oneOrMore(severitySchema).optional(),
  })
  .describe("Every field given must match one of its values. * stands for any text.");
export type Match = z.infer<typeof matchSchema>;

export const repositorySchema = z
  .string()
  .regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, "expected a GitHub repository as owner/name");

export const routeSchema = z.strictObject({
  match: matchSchema.default({}),
  to: oneOrMore(z.string()).optional().describe("The destinations to tell; [] tells nobody"),
  continue: z.boolean().default(false).describe("Also tell the destinations of the next route that matches"),
  repository: repositorySchema.optional().describe("Where issues are filed, and where agents work"),
  linearTeam: z.string().min(1).optional().describe("The key of the Linear team that gets the issues"),
});
export type Route = z.infer<typeof routeSchema>;
