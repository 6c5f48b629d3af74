import { z } from "zod";
import { matchesPattern } from "../sdk/wildcard.ts";
import { severitySchema } from "./alert.ts";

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

/** What a route looks at. Null, as in an alert that spans every tool, matches only `*`. */
type Routable = { [Field in keyof Match]-?: string | null };

export function matches(match: Match, subject: Routable): boolean {
  return (Object.keys(match) as (keyof Match)[]).every(
    (field) => match[field]?.some((pattern) => matchesPattern(pattern, subject[field] ?? "")) ?? true,
  );
}

/** A route without `to` only names a repository or a team, and leaves the destinations to later routes. */
export function destinationsFor(routes: readonly Route[], subject: Routable): Set<string> {
  const names = new Set<string>();
  for (const route of routes) {
    if (!route.to || !matches(route.match, subject)) continue;
    for (const name of route.to) names.add(name);
    if (!route.continue) break;
  }
  return names;
}
