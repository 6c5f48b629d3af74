import type { Octokit } from "octokit";
import type { Delivery } from "../../model/delivery.ts";
import type { Issue } from "../../model/repair.ts";

import { SetupError } from "../../outbox/send-errors.ts";
import { messageOf } from "../../shared/errors.ts";
import { iso, MINUTE_MS } from "../../shared/time.ts";
import type { RepairSettings } from "../settings.ts";
import { gitHubApi, hasStatus, type Repository } from "./github-api.ts";
import { type FoundIssue, type IssueLookup, type IssueState, projectNamed, type Tracker } from "./tracker.ts";

const LABEL = "toolnines";
const END_MARKER = "<!-- toolnines:end. What you write below this line is kept. -->";
/** Allows for our clock being ahead of GitHub's. */
const CLOCK_SKEW_MS = 5 * MINUTE_MS;

const markerOf = (id: string): string => `<!-- toolnines:${id} -->`;
const framed = (repairId: string, body: string): string => `${markerOf(repairId)}\n${body}\n\n${END_MARKER}`;
const sinceRequested = ({ createdAt }: Delivery): string => iso(createdAt - CLOCK_SKEW_MS);

interface GitHubIssue {
  id: number | bigint;
  number: number;
  locked: boolean;
  html_url: string;
  state: string;
  state_reason?: string | null;
  closed_at: string | null;
}

function stateOf({ state, state_reason: reason, closed_at }: GitHubIssue): IssueState {
  if (state !== "closed") return { state: "open", closedAt: null };
  const isDeclined = reason === "not_planned" || reason === "duplicate";
  return { state: isDeclined ? "declined" : "closed", closedAt: closed_at ? Date.parse(closed_at) : null };
}

/** GitHub redirects from a repository's old name and from a transferred issue's old number, so the answer has the say. */
function foundIssue(askedProject: string, issue: GitHubIssue): FoundIssue {
  const { id, number, html_url: url } = issue;
  const project = projectNamed(/([^/]+\/[^/]+)\/issues\/\d+$/.exec(url)?.[1], askedProject);
  return { project, ref: `${number}`, key: `${project}#${number}`, url, globalId: `${id}`, ...stateOf(issue) };
}

/** A new repository can take the name of one that was renamed, and has issues of the same numbers. */
const isAnother = (known: Issue, found: FoundIssue): boolean =>
  found.key === known.key && known.globalId !== undefined && found.globalId !== known.globalId;

async function lookupOf(octokit: Octokit, known: Issue, issue: GitHubIssue): Promise<IssueLookup> {
  const found = foundIssue(known.project, issue);
  if (isAnother(known, found)) return { absence: "hidden" };
  if (/\/discussions\/\d+$/.test(found.url)) return { absence: "converted" };
  if (found.state !== "closed" || !issue.locked) return found;
  // Converting an issue closes and locks it, and only its events tell that from a fix.
  const [owner = "", repo = ""] = found.project.split("/");
  const query = { owner, repo, issue_number: issue.number, per_page: 100 };
  const events = await octokit.paginate(octokit.rest.issues.listEvents, query);
  return events.some(({ event }) => event === "converted_to_discussion") ? { absence: "converted" } : found;
}

async function absenceAfter(failure: unknown, octokit: Octokit, { owner, repo }: Repository): Promise<IssueLookup> {
  // A repository whose issues are turned off answers 410 too, and that can be undone.
  if (hasStatus(failure, 410) && /deleted/i.test(messageOf(failure))) return { absence: "deleted" };
  if (!hasStatus(failure, 404)) throw failure;
  // This throws if it is the whole repository that cannot be read.
  await octokit.rest.issues.listForRepo({ owner, repo, per_page: 1 });
  return { absence: "hidden" };
}

export function gitHub(settings: RepairSettings["github"]): Tracker {
  const api = gitHubApi(settings);
  const { onIssue } = api;
  return {
    file: ({ repairId, project, title, body }, delivery) =>
      api.onRepository(project, async (octokit, repository) => {
        // The label finds an issue from a store that was lost. It is dropped without a word when the token may not
        // push, so a create whose answer was lost is looked for by its time.
        const filters = [...(delivery.attempts > 1 ? [{ since: sinceRequested(delivery) }] : []), { labels: LABEL }];
        for (const filter of filters) {
          // Lists, and does not search: the search index lags behind a create.
          const query = { ...repository, state: "all", per_page: 100, ...filter } as const;
          for await (const { data } of octokit.paginate.iterator(octokit.rest.issues.listForRepo, query)) {
            const found = data.find((one) => !one.pull_request && one.body?.startsWith(markerOf(repairId)));
            if (found) return foundIssue(project, found);
          }
        }
        const draft = { title, body: framed(repairId, body), labels: [LABEL, ...settings.labels] };
        return foundIssue(project, (await octokit.rest.issues.create({ ...repository, ...draft })).data);
      }),
    comment: (issue, text, delivery) =>
      onIssue(issue, async (octokit, place) => {
        const marker = markerOf(delivery.id);
        const query = { ...place, since: sinceRequested(delivery), per_page: 100 };
        const earlier = await octokit.paginate(octokit.rest.issues.listComments, query);
        if (earlier.some(({ body }) => body?.startsWith(marker))) return;
        await octokit.rest.issues.createComment({ ...place, body: `${marker}\n${text}` });
      }),
    rewrite: (issue, body) =>
      onIssue(issue, async (octokit, place) => {
        const old = (await octokit.rest.issues.get(place)).data.body ?? "";
        const end = old.lastIndexOf(END_MARKER);
        // Without both markers, someone has made the text their own.
        if (!old.startsWith(markerOf(issue.repairId)) || end < 0) return;
        const next = framed(issue.repairId, body) + old.slice(end + END_MARKER.length);
        if (next !== old) await octokit.rest.issues.update({ ...place, body: next });
      }),
    lookUp: (issue) =>
      onIssue(issue, (octokit, place) =>
        octokit.rest.issues.get(place).then(
          ({ data }) => lookupOf(octokit, issue, data),
          (failure: unknown) => absenceAfter(failure, octokit, place),
        ),
      ),
    reopen: (issue) =>
      onIssue(issue, async (octokit, place) => {
        await octokit.rest.issues.update({ ...place, state: "open" });
      }),
    changed: (project, issues, since) =>
      api.onRepository(project, async (octokit, { owner, repo }) => {
        const query = { owner, repo, state: "all", since: iso(since), per_page: 100 } as const;
        const ours = new Map(issues.map((issue) => [issue.ref, issue]));
        const lookups = new Map<string, IssueLookup>();
        for (const issue of await octokit.paginate(octokit.rest.issues.listForRepo, query)) {
          const known = ours.get(`${issue.number}`);
          if (known) lookups.set(known.ref, await lookupOf(octokit, known, issue));
        }
        return lookups;
      }),
    test: (project) =>
      api.onRepository(project, async (octokit, { owner, repo }) => {
        const { data } = await octokit.rest.repos.get({ owner, repo });
        if (data.archived) throw new SetupError("the repository is archived", "Unarchive it, or choose another.");
        if (!data.has_issues) throw new SetupError("its issues are turned off", `Turn on issues for ${project}.`);
        await octokit.rest.issues.listForRepo({ owner, repo, per_page: 1 });
        const exposure = data.private ? "" : "; it is public, and briefs hold error text and arguments";
        return `can read the issues of ${project} (writing was not tried)${exposure}`;
      }),
  };
}
