import type { Config } from "../config/config.ts";
import { defaultsOf, projectsOf, trackerNames } from "../repair/trackers/trackers.ts";
import { destinationsOf } from "./destinations.ts";

export interface SetupGap {
  destination: string;
  error: string;
  mend: string;
}

/** What is half set up, and would otherwise be off without a word. */
export function setupGaps({ notify, repair }: Config): SetupGap[] {
  const { slack, webhook, routes } = notify;
  const { github, linear, agent } = repair;
  const trackers = trackerNames(repair);
  const places = [...routes, defaultsOf(repair)];
  const hasProject = (name: string): boolean =>
    places.some((place) => projectsOf(place, repair).some(({ tracker }) => tracker === name));
  const hasChannel = slack.channel || Object.values(notify.destinations).some(({ type }) => type === "slack");
  const gaps: [isThere: unknown, destination: string, error: string, variable: string][] = [
    [slack.token && !hasChannel, "slack", "there is a token but no channel", "SLACK_CHANNEL"],
    [!slack.token && hasChannel, "slack", "there is a channel but no token", "SLACK_TOKEN"],
    [webhook.url && !webhook.secret, "webhook", "there is a URL but no secret", "WEBHOOK_SECRET"],
    [!webhook.url && webhook.secret, "webhook", "there is a secret but no URL", "WEBHOOK_URL"],
    [github.appId && !github.privateKey, "github", "the App has no private key", "GITHUB_PRIVATE_KEY"],
    [!github.appId && github.privateKey, "github", "there is a private key but no App", "GITHUB_APP_ID"],
    [trackers.includes("github") && !hasProject("github"), "github", "no repository is named", "GITHUB_REPO"],
    [
      trackers.length === 0 && places.some(({ repository }) => repository),
      "github",
      "there is a repository but no token",
      "GITHUB_TOKEN",
    ],
    [linear.apiKey && !hasProject("linear"), "linear", "no team is named", "LINEAR_TEAM"],
    [
      !linear.apiKey && places.some(({ linearTeam }) => linearTeam),
      "linear",
      "there is a team but no key",
      "LINEAR_API_KEY",
    ],
    [
      agent.provider && (agent.provider === "cursor" ? trackers.length === 0 : !trackers.includes("github")),
      "agent",
      "it works from issues, and none are filed for it",
      "GITHUB_TOKEN",
    ],
    [
      agent.provider && !places.some(({ repository }) => repository),
      "agent",
      "it has no repository to work in",
      "GITHUB_REPO",
    ],
  ];
  const halves = gaps.flatMap(([isThere, destination, error, variable]) =>
    isThere ? [{ destination, error, mend: `Set TOOLNINES_${variable}.` }] : [],
  );
  const routed = new Set(routes.flatMap(({ to }) => to ?? []));
  const unrouted = Object.keys(notify.destinations)
    .filter((name) => !routed.has(name))
    .map((destination) => ({
      destination,
      error: "no route leads to it",
      mend: "Name it under `to` in notify.routes.",
    }));
  const present = new Set([
    ...destinationsOf(notify).map(({ name }) => name),
    ...halves.map(({ destination }) => destination),
  ]);
  const absent = [...routed]
    .filter((name) => !present.has(name))
    .map((destination) => ({
      destination,
      error: "a route names it, but it is not set up",
      mend: "Set it up, or take it out of notify.routes.",
    }));
  return [...halves, ...unrouted, ...absent];
}
