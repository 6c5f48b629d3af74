import { LinearClient, LinearError } from "@linear/sdk";
import { REQUEST_TIMEOUT_MS } from "../../model/delivery.ts";
import { revealToken } from "../../outbox/secret.ts";
import { RateLimitError, RefusedError, retryAfterMs, SetupError, serverTime } from "../../outbox/send-errors.ts";
import { truncate } from "../../shared/format.ts";
import { outboundDispatcher, viaDispatcher } from "../../shared/network/outbound.ts";
import { iso, MINUTE_MS } from "../../shared/time.ts";
import type { RepairSettings } from "../settings.ts";
import { stableUuid } from "../uuid.ts";
import { type FoundIssue, type IssueState, projectNamed, type Tracker } from "./tracker.ts";

const ISSUES_PER_QUERY = 100;
const PRIORITY = { urgent: 1, medium: 3 };

interface LinearIssue {
  id: string;
  identifier: string;
  url: string;
  trashed: boolean | null;
  completedAt: string | null;
  state: { type: string };
  team: { key: string };
}

interface Team {
  id: string;
  states: { nodes: { id: string; type: string; position: number }[] };
}

// The SDK's own models fetch each relation with a request of its own, so the queries are written out.
const ISSUES = `query Issues($filter: IssueFilter!) {
  issues(filter: $filter, first: ${ISSUES_PER_QUERY}, includeArchived: true) {
    nodes { id identifier url trashed completedAt state { type } team { key } }
  }
}`;
const TEAM = `query Team($key: String!) {
  teams(filter: { key: { eqIgnoreCase: $key } }, first: 1) { nodes { id states { nodes { id type position } } } }
}`;
const CREATE_ISSUE = "mutation CreateIssue($input: IssueCreateInput!) { issueCreate(input: $input) { success } }";
const UPDATE_ISSUE =
  "mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }";
const CREATE_COMMENT =
  "mutation CreateComment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }";

function stateOf({ state, trashed, completedAt }: LinearIssue): IssueState {
  if (trashed || state.type === "canceled" || state.type === "duplicate") return { state: "declined", closedAt: null };
  if (state.type !== "completed") return { state: "open", closedAt: null };
  return { state: "closed", closedAt: completedAt ? Date.parse(completedAt) : null };
}

/** An issue that is moved to another team keeps its id, and gets a new identifier. */
function foundIssue(knownProject: string, issue: LinearIssue): FoundIssue {
  const project = projectNamed(issue.team.key, knownProject);
  return { project, ref: issue.id, key: issue.identifier, url: issue.url, ...stateOf(issue) };
}

/** Linear has three limits, and sends the headers of each with every answer. */
const RATE_LIMITS = ["requests", "endpoint-requests", "complexity"];

function rateLimitWaitMs(headers: Headers | undefined, now: number): number {
  const header = (limit: string, part: string): number =>
    Number(headers?.get(`x-ratelimit-${limit}-${part}`) ?? Number.NaN);
  // A query can be refused while some points are left, but fewer than it costs.
  const cost = (limit: string): number => (limit === "complexity" && Number(headers?.get("x-complexity"))) || 1;
  const exhausted = RATE_LIMITS.filter((limit) => header(limit, "remaining") < cost(limit));
  const untilReset = exhausted.map((limit) => header(limit, "reset") - now || 0);
  return retryAfterMs(headers?.get("retry-after"), now) ?? Math.max(...untilReset, MINUTE_MS);
}

/** What Linear answers when the id that we chose is taken: an earlier try has arrived. */
class ConflictError extends Error {}

function failureOf(failure: unknown): unknown {
  if (!(failure instanceof LinearError)) return failure;
  const { status = 0, headers, errors = [] } = failure.raw?.response ?? {};
  const details = JSON.stringify(errors);
  const message = `HTTP ${status} ${truncate(failure.message, 300)}`;
  if (/conflict on insert|already exists/i.test(details)) return new ConflictError(message);
  if (status === 429 || /ratelimited/i.test(details)) {
    return new RateLimitError(message, rateLimitWaitMs(headers, serverTime(headers?.get("date"))));
  }
  // These are answered with 400, and some also call themselves invalid input.
  if (/usage.limit.exceeded|feature.not.accessible/i.test(details)) {
    return new SetupError(
      message,
      "The workspace has reached a limit of its plan. Archive some issues, or upgrade it.",
    );
  }
  if (status === 401 || status === 403 || /"(?:authentication.error|forbidden)"/i.test(details)) {
    return new SetupError(message, "Set TOOLNINES_LINEAR_API_KEY to a key that may write the team's issues.");
  }
  return status < 500 && /input.error|invalid.input/i.test(details) ? new RefusedError(message) : new Error(message);
}

export function linear(settings: RepairSettings["linear"]): Tracker {
  async function ask<Answer>(query: string, variables: Record<string, unknown>): Promise<Answer> {
    const apiKey = revealToken(settings.apiKey ?? "");
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const { client } = new LinearClient({
      apiKey,
      apiUrl: settings.apiUrl,
      signal,
      ...viaDispatcher(await outboundDispatcher()),
    });
    const { data } = await client.rawRequest<Answer, typeof variables>(query, variables).catch((failure: unknown) => {
      throw failureOf(failure);
    });
    return data as Answer;
  }

  async function createOnce(mutation: string, input: { id: string } & Record<string, unknown>): Promise<void> {
    await ask(mutation, { input }).catch((failure: unknown) => {
      if (!(failure instanceof ConflictError)) throw failure;
    });
  }

  const issuesWhere = async (filter: object): Promise<LinearIssue[]> =>
    (await ask<{ issues: { nodes: LinearIssue[] } }>(ISSUES, { filter })).issues.nodes;

  async function issueOf(id: string): Promise<LinearIssue> {
    const [issue] = await issuesWhere({ id: { in: [id] } });
    if (!issue) throw new Error("Linear does not show the issue");
    return issue;
  }

  async function teamOf(key: string): Promise<Team> {
    const [team] = (await ask<{ teams: { nodes: Team[] } }>(TEAM, { key })).teams.nodes;
    if (!team)
      throw new SetupError(`no team has the key ${key}`, "Give the key that starts the team's issues: ENG for ENG-12.");
    return team;
  }

  return {
    async file({ repairId, project, title, body, isUrgent }) {
      const teamId = (await teamOf(project)).id;
      // Ids are shared by all of Linear, and another company may have the same error group.
      const id = stableUuid(teamId, repairId);
      const priority = isUrgent ? PRIORITY.urgent : PRIORITY.medium;
      await createOnce(CREATE_ISSUE, { id, teamId, title, description: body, priority });
      return foundIssue(project, await issueOf(id));
    },
    comment: ({ ref }, body, delivery) =>
      createOnce(CREATE_COMMENT, { id: stableUuid(ref, delivery.id), issueId: ref, body }),
    async lookUp({ ref, project }) {
      const [issue] = await issuesWhere({ id: { in: [ref] } });
      // A deleted issue still shows, as trashed. One that does not show has most likely gone to a private team.
      return issue ? foundIssue(project, issue) : { absence: "hidden" };
    },
    async reopen({ ref }) {
      const team = await teamOf((await issueOf(ref)).team.key);
      const states = team.states.nodes.toSorted((a, b) => a.position - b.position);
      const state = states.find(({ type }) => type === "unstarted") ?? states.find(({ type }) => type === "backlog");
      if (!state) throw new RefusedError("the team has no state to reopen an issue into");
      await ask(UPDATE_ISSUE, { id: ref, input: { stateId: state.id } });
    },
    async changed(project, issues, since) {
      const found = new Map<string, FoundIssue>();
      for (let start = 0; start < issues.length; start += ISSUES_PER_QUERY) {
        const ids = issues.slice(start, start + ISSUES_PER_QUERY).map(({ ref }) => ref);
        for (const issue of await issuesWhere({ id: { in: ids }, updatedAt: { gte: iso(since) } }))
          found.set(issue.id, foundIssue(project, issue));
      }
      return found;
    },
    async test(project) {
      await teamOf(project);
      return `can read the team ${project} (writing was not tried)`;
    },
  };
}
