import type { Route } from "../../notify/route-schema.ts";
import { matches } from "../../notify/routes.ts";
import type { Repair, TrackerName } from "../records.ts";
import type { RepairSettings } from "../settings.ts";
import type { Tracker } from "./tracker.ts";

export interface Project {
  tracker: TrackerName;
  project: string;
}

export function trackerNames({ github, linear }: RepairSettings): TrackerName[] {
  const hasGitHub = github.token || (github.appId && github.privateKey);
  return [...(hasGitHub ? ["github" as const] : []), ...(linear.apiKey ? ["linear" as const] : [])];
}

/** Each SDK takes a while to load, so only one that is used is. */
export async function loadTracker(name: TrackerName, settings: RepairSettings): Promise<Tracker> {
  return name === "github"
    ? (await import("./github.ts")).gitHub(settings.github)
    : (await import("./linear.ts")).linear(settings.linear);
}

/** The places that a route, or the defaults, can file in. Linear comes first, since a repository may be for agents alone. */
export function projectsOf(
  { linearTeam, repository }: Pick<Route, "linearTeam" | "repository">,
  settings: RepairSettings,
): Project[] {
  const named = [
    { tracker: "linear", project: linearTeam },
    { tracker: "github", project: repository },
  ] as const;
  return named.flatMap(({ tracker, project }) =>
    project && trackerNames(settings).includes(tracker) ? [{ tracker, project }] : [],
  );
}

export function defaultsOf({ github, linear }: RepairSettings): Pick<Route, "linearTeam" | "repository"> {
  return { linearTeam: linear.team, repository: github.repo };
}

function placesFor(
  repair: Repair,
  routes: readonly Route[],
  settings: RepairSettings,
): Pick<Route, "linearTeam" | "repository">[] {
  return [...routes.filter(({ match }) => matches(match, repair)), defaultsOf(settings)];
}

export function projectFor(repair: Repair, routes: readonly Route[], settings: RepairSettings): Project | undefined {
  return placesFor(repair, routes, settings).flatMap((place) => projectsOf(place, settings))[0];
}

/** Where an agent works on it. */
export function repositoryFor(repair: Repair, routes: readonly Route[], settings: RepairSettings): string | undefined {
  if (repair.filing?.tracker === "github") return repair.filing.project;
  return placesFor(repair, routes, settings).find(({ repository }) => repository)?.repository;
}
