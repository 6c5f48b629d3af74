import { uniqueBy } from "../shared/group-by.ts";
import { cursor } from "./agents/cursor.ts";
import type { RepairConfig } from "./settings.ts";
import { loadTracker, placementsOf, projectsOf, trackerNames } from "./trackers/trackers.ts";

/** A setting that is missing if `isMissing` is truthy, and the variable that gives it. */
export type SettingCheck = [isMissing: unknown, destination: string, error: string, variable: string];
/** Tries a destination for real, and says what it found. */
export type ConnectionTest = [destination: string, run: () => Promise<string>];

export function repairSettingChecks(config: RepairConfig): SettingCheck[] {
  const { github, linear, agent } = config.repair;
  const trackers = trackerNames(config.repair);
  const hasGitHub = trackers.includes("github");
  const hasRepository = placementsOf(config).some(({ repository }) => repository);
  const hasTeam = placementsOf(config).some(({ linearTeam }) => linearTeam);
  const agentHasIssues = agent.provider === "cursor" ? trackers.length > 0 : hasGitHub;
  return [
    [github.appId && !github.privateKey, "github", "the App has no private key", "GITHUB_PRIVATE_KEY"],
    [!github.appId && github.privateKey, "github", "there is a private key but no App", "GITHUB_APP_ID"],
    [hasGitHub && !hasRepository, "github", "no repository is named", "GITHUB_REPO"],
    [trackers.length === 0 && hasRepository, "github", "there is a repository but no token", "GITHUB_TOKEN"],
    [linear.apiKey && !hasTeam, "linear", "no team is named", "LINEAR_TEAM"],
    [!linear.apiKey && hasTeam, "linear", "there is a team but no key", "LINEAR_API_KEY"],
    [agent.provider && !agentHasIssues, "agent", "it works from issues, and none are filed for it", "GITHUB_TOKEN"],
    [agent.provider && !hasRepository, "agent", "it has no repository to work in", "GITHUB_REPO"],
  ];
}

export function repairConnectionTests(config: RepairConfig): ConnectionTest[] {
  const { repair } = config;
  const defaults = projectsOf({ repair, notify: { routes: [] } });
  const tests = uniqueBy([...defaults, ...projectsOf(config)], (project) => JSON.stringify(project)).map(
    ({ tracker, project }): ConnectionTest => [tracker, async () => (await loadTracker(tracker, repair)).test(project)],
  );
  return repair.agent.provider === "cursor" ? [...tests, ["agent", () => cursor(repair).test()]] : tests;
}
