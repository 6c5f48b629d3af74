import { z } from "zod";
import type { Config } from "../config/config.ts";
import { packagePath } from "../shared/package-files.ts";
import { matchesPattern } from "../shared/wildcard.ts";
import { loadYaml } from "../shared/yaml-file.ts";
import { type Match, type Route, routeSchema } from "./route-schema.ts";

/** What a route looks at. Null, as in an alert that spans every tool, matches only `*`. */
export type Routable = { [Field in keyof Match]-?: string | null };

export function loadRoutes(config: Config): Route[] {
  const shipped = loadYaml(packagePath("rules", "routes.yaml"), z.strictObject({ routes: z.array(routeSchema) }));
  return [...config.notify.routes, ...shipped.routes];
}

export function matches(match: Match, subject: Routable): boolean {
  return (Object.keys(match) as (keyof Match)[]).every(
    (field) => match[field]?.some((pattern) => matchesPattern(pattern, subject[field] ?? "")) ?? true,
  );
}

/** A route without `to` only names a repository or a team, and leaves the telling to later routes. */
export function destinationsFor(routes: readonly Route[], subject: Routable): Set<string> {
  const names = new Set<string>();
  for (const route of routes) {
    if (!route.to || !matches(route.match, subject)) continue;
    for (const name of route.to) names.add(name);
    if (!route.continue) break;
  }
  return names;
}
