import type { Octokit } from "octokit";
import { z } from "zod";

import { SetupError } from "../../outbox/send-errors.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { RepairSettings } from "../settings.ts";
import { type GitHubApi, gitHubApi, hasStatus, type IssueAddress } from "../trackers/github-api.ts";
import { type Agent, instructionsFor } from "./agent.ts";

const COPILOT = "copilot-swe-agent[bot]";
/** Allows for our clock being ahead of GitHub's. */
const CLOCK_SKEW_MS = MINUTE_MS;

const eventSchema = z.object({
  event: z.string(),
  created_at: z.string(),
  label: z.object({ name: z.string() }).optional(),
  assignee: z.object({ login: z.string() }).optional(),
  source: z
    .object({ issue: z.object({ html_url: z.string(), title: z.string(), pull_request: z.object({}) }) })
    .optional(),
});

const isCopilot = (user: { login: string } | undefined): boolean => /^copilot/i.test(user?.login ?? "");

async function eventsSince(octokit: Octokit, issue: IssueAddress, since: number) {
  const query = { ...issue, per_page: 100 };
  return (await octokit.paginate(octokit.rest.issues.listEventsForTimeline, query))
    .flatMap((event) => eventSchema.safeParse(event).data ?? [])
    .filter(({ created_at }) => Date.parse(created_at) >= since - CLOCK_SKEW_MS);
}

/** Neither agent reports to us, so each counts as done once a pull request names the issue, or the issue is closed. */
function progressOn(api: GitHubApi): Agent["progress"] {
  return ({ startedAt }, issue) =>
    api.onIssue(issue, async (octokit, place) => {
      // Anyone can name an issue from a repository of their own.
      const ours = issue.url.replace(/\/issues\/\d+$/, "/pull/");
      const pullRequest = (await eventsSince(octokit, place, startedAt))
        .map(({ source }) => source?.issue)
        .find((source) => source?.html_url.startsWith(ours));
      // Copilot opens its pull request before it begins, and marks the title until it is done.
      const isDone = (pullRequest && !pullRequest.title.includes("[WIP]")) || issue.state !== "open";
      return { state: isDone ? "finished" : "running", pullRequestUrl: pullRequest?.html_url ?? null };
    });
}

const LAUNCHED = { ref: null, url: null };

export function copilot({ github, agent }: RepairSettings): Agent {
  const api = gitHubApi(github);
  return {
    launch: (assignment) =>
      api.onIssue(assignment.issue, async (octokit, address) => {
        const { round, requestedAt } = assignment;
        const place = { ...address, assignees: [COPILOT] };
        // Only a new assignment starts it again.
        if (round > 0) {
          const events = await eventsSince(octokit, address, requestedAt);
          if (events.some(({ event, assignee }) => event === "assigned" && isCopilot(assignee))) return LAUNCHED;
          await octokit.rest.issues.removeAssignees(place);
        }
        const agent_assignment = {
          target_repo: assignment.repository,
          base_branch: agent.branch,
          custom_instructions: instructionsFor(assignment),
        };
        const { data } = await octokit.rest.issues.addAssignees({ ...place, agent_assignment });
        // GitHub drops an assignee that it does not accept, and still answers 201.
        if (data.assignees?.some(isCopilot)) return LAUNCHED;
        const remedy = "Turn on Copilot's coding agent for the repository, and use a user's token.";
        throw new SetupError("GitHub did not assign Copilot", remedy);
      }),
    progress: progressOn(api),
  };
}

export function claude({ github, agent }: RepairSettings): Agent {
  const api = gitHubApi(github);
  return {
    launch: ({ issue, round, requestedAt }) =>
      api.onIssue(issue, async (octokit, place) => {
        // Only a label that is added anew starts the workflow again.
        if (round > 0) {
          const events = await eventsSince(octokit, place, requestedAt);
          if (events.some(({ event, label }) => event === "labeled" && label?.name === agent.label)) return LAUNCHED;
          await octokit.rest.issues.removeLabel({ ...place, name: agent.label }).catch((failure: unknown) => {
            if (!hasStatus(failure, 404)) throw failure;
          });
        }
        await octokit.rest.issues.addLabels({ ...place, labels: [agent.label] });
        return LAUNCHED;
      }),
    progress: progressOn(api),
  };
}
