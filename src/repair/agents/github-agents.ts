import { z } from "zod";
import { SetupError } from "../../notify/outbox/send-errors.ts";
import type { RepairSettings } from "../settings.ts";
import { type GitHubApi, gitHubApi, hasStatus } from "../trackers/github-api.ts";
import { type Agent, instructionsFor } from "./agent.ts";

const COPILOT = "copilot-swe-agent[bot]";
/** Allows for our clock being ahead of GitHub's. */
const CLOCK_SKEW_MS = 60_000;

const mentionSchema = z.object({
  event: z.literal("cross-referenced"),
  created_at: z.string(),
  source: z.object({ issue: z.object({ html_url: z.string(), pull_request: z.object({}) }) }),
});

/** Neither agent reports to us, so each counts as done once a pull request names the issue, or the issue is closed. */
function progressOn(api: GitHubApi): Agent["progress"] {
  return ({ startedAt }, issue) =>
    api(issue.project, async ({ octokit, owner, repo }) => {
      const query = { owner, repo, issue_number: Number(issue.ref), per_page: 100 };
      const events = await octokit.paginate(octokit.rest.issues.listEventsForTimeline, query);
      const pullRequest = events
        .flatMap((event) => mentionSchema.safeParse(event).data ?? [])
        .find(({ created_at }) => Date.parse(created_at) >= startedAt - CLOCK_SKEW_MS);
      const pullRequestUrl = pullRequest?.source.issue.html_url ?? null;
      return { state: pullRequestUrl || issue.state !== "open" ? "finished" : "running", pullRequestUrl };
    });
}

export function copilot({ github, agent }: RepairSettings): Agent {
  const api = gitHubApi(github);
  return {
    launch: (assignment) =>
      api(assignment.issue.project, async ({ octokit, owner, repo }) => {
        const place = { owner, repo, issue_number: Number(assignment.issue.ref), assignees: [COPILOT] };
        // Only a new assignment starts it again.
        if (assignment.round > 0 && !assignment.isRetry) await octokit.rest.issues.removeAssignees(place);
        const agent_assignment = {
          target_repo: assignment.repository,
          base_branch: agent.branch,
          custom_instructions: instructionsFor(assignment),
        };
        const { data } = await octokit.rest.issues.addAssignees({ ...place, agent_assignment });
        // GitHub drops an assignee that it does not accept, and still answers 201.
        if (data.assignees?.some(({ login }) => /^copilot/i.test(login))) return { ref: null, url: null };
        throw new SetupError(
          "GitHub did not assign Copilot",
          "Turn on Copilot's coding agent for the repository, and use a user's token.",
        );
      }),
    progress: progressOn(api),
  };
}

export function claude({ github, agent }: RepairSettings): Agent {
  const api = gitHubApi(github);
  return {
    launch: ({ issue, round, isRetry }) =>
      api(issue.project, async ({ octokit, owner, repo }) => {
        const place = { owner, repo, issue_number: Number(issue.ref) };
        // Only a label that is added anew starts the workflow again.
        if (round > 0 && !isRetry) {
          await octokit.rest.issues.removeLabel({ ...place, name: agent.label }).catch((failure: unknown) => {
            if (!hasStatus(failure, 404)) throw failure;
          });
        }
        await octokit.rest.issues.addLabels({ ...place, labels: [agent.label] });
        return { ref: null, url: null };
      }),
    progress: progressOn(api),
  };
}
