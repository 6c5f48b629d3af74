import type { Octokit } from "octokit";
import { z } from "zod";

import { RefusedError, SetupError } from "../../outbox/send-errors.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { RepairSettings } from "../settings.ts";
import { failureOf, type GitHubApi, gitHubApi, hasStatus, type IssueAddress } from "../trackers/github-api.ts";
import { type Agent, instructionsFor } from "./agent.ts";

const COPILOT = "copilot-swe-agent[bot]";
const COPILOT_REMEDY =
  "Turn on Copilot's coding agent for the repository, and check repair.agent.branch. The token must be that of a user " +
  "with Copilot, and may write actions, contents, issues and pull requests.";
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

/** GitHub ignores case in a label's name. */
const isLabel = ({ label }: z.infer<typeof eventSchema>, name: string): boolean =>
  label?.name.toLowerCase() === name.toLowerCase();

async function eventsSince(octokit: Octokit, issue: IssueAddress, since: number) {
  const query = { ...issue, per_page: 100 };
  return (await octokit.paginate(octokit.rest.issues.listEventsForTimeline, query))
    .flatMap((event) => eventSchema.safeParse(event).data ?? [])
    .filter(({ created_at }) => Date.parse(created_at) >= since - CLOCK_SKEW_MS);
}

/**
 * Neither agent reports to us, so each counts as done once a pull request names the issue, or the issue is closed.
 * One that a label starts is also done when that is taken off, which is how its workflow says that it has given up.
 */
function progressOn(api: GitHubApi, label?: string): Agent["progress"] {
  return ({ startedAt, pullRequestUrl }, issue) =>
    api.onIssue(issue, async (octokit, place) => {
      const events = await eventsSince(octokit, place, startedAt).catch((failure: unknown) => {
        // The issue has moved or is gone, which the tracker's poll finds out.
        if (hasStatus(failure, 404) || hasStatus(failure, 410)) return [];
        throw failure;
      });
      // Anyone can name an issue from a repository of their own.
      const ours = [issue.url, issue.filedUrl ?? issue.url].map((url) => url.replace(/\/issues\/\d+$/, "/pull/"));
      const pullRequest = events
        .map(({ source }) => source?.issue)
        .find((source) => ours.some((prefix) => source?.html_url.startsWith(prefix)));
      const hasGivenUp = label && events.findLast((event) => isLabel(event, label))?.event === "unlabeled";
      // Copilot opens its pull request before it begins, and marks the title until it is done.
      const isDone = (pullRequest && !pullRequest.title.includes("[WIP]")) || issue.state !== "open" || hasGivenUp;
      return { state: isDone ? "finished" : "running", pullRequestUrl: pullRequest?.html_url ?? pullRequestUrl };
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
        const { data } = await octokit.rest.issues
          .addAssignees({ ...place, agent_assignment })
          .catch((failure: unknown) => {
            // Nothing in the request is particular to this issue, so a refusal is one of the setup.
            const meaning = failureOf(failure, assignment.repository);
            const isRefusal =
              meaning instanceof RefusedError || (meaning instanceof SetupError && hasStatus(failure, 403));
            throw isRefusal ? new SetupError(meaning.message, COPILOT_REMEDY) : failure;
          });
        // GitHub drops an assignee that it does not accept, and still answers 201.
        if (data.assignees?.some(isCopilot)) return LAUNCHED;
        throw new SetupError("GitHub did not assign Copilot", COPILOT_REMEDY);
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
          if (events.some((one) => one.event === "labeled" && isLabel(one, agent.label))) return LAUNCHED;
          await octokit.rest.issues.removeLabel({ ...place, name: agent.label }).catch((failure: unknown) => {
            if (!hasStatus(failure, 404)) throw failure;
          });
        }
        await octokit.rest.issues.addLabels({ ...place, labels: [agent.label] });
        return LAUNCHED;
      }),
    progress: progressOn(api, agent.label),
  };
}
