import type { Repair, TrackerName } from "../../model/repair.ts";
import type { Route } from "../../model/route.ts";
import { matches } from "../../model/route.ts";
import { uniqueBy } from "../../shared/group-by.ts";
import type { RepairConfig, RepairSettings } from "../settings.ts";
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

type Placement = Pick<Route, "linearTeam" | "repository">;

/** The routes, or those that match a repair, and then the defaults. */
export function placementsOf({ notify, repair: { github, linear } }: RepairConfig, repair?: Repair): Placement[] {
  const routes = notify.routes.filter(({ match }) => !repair || matches(match, repair));
  return [...routes, { linearTeam: linear.team, repository: github.repo }];
}

/** Where issues can be filed, the preferred first. Linear precedes GitHub, since a repository may be for agents alone. */
export function projectsOf(config: RepairConfig, repair?: Repair): Project[] {
  const projects = placementsOf(config, repair).flatMap(({ linearTeam = "", repository = "" }): Project[] => [
    { tracker: "linear", project: linearTeam },
    { tracker: "github", project: repository },
  ]);
  const usable = projects.filter(({ tracker, project }) => project && trackerNames(config.repair).includes(tracker));
  return uniqueBy(usable, ({ tracker, project }) => `${tracker}/${project}`);
}

/** Where an agent works on it. */
export function repositoryFor(config: RepairConfig, repair: Repair): string | undefined {
  if (repair.filing?.tracker === "github") return repair.filing.project;
  return placementsOf(config, repair).find(({ repository }) => repository)?.repository;
}
