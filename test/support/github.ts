import { type KeyObject, verify } from "node:crypto";
import { type Answer, type Request, standIn } from "./stand-in.ts";

export interface GitHubIssue {
  id: number;
  repository: string;
  number: number;
  html_url: string;
  title: string;
  body: string;
  labels: string[];
  assignees: { login: string }[];
  state: string;
  state_reason: string | null;
  closed_at: string | null;
  updated_at: string;
  pull_request?: object;
  comments: { body: string }[];
  timeline: object[];
  isDeleted?: boolean;
  locked?: boolean;
  /** The issue that this one became by a transfer. */
  movedTo?: GitHubIssue;
}

const TOKEN = "github-stand-in";
const NOT_FOUND = { status: 404, body: { message: "Not Found" } };

/** GitHub Enterprise's REST API. Give `env` to the built service, or `settings` as `repair.github`. */
export async function gitHubStandIn(clock: () => number = Date.now) {
  const issues: GitHubIssue[] = [];
  const state = { token: TOKEN, mayPush: true, hasCopilot: true, appKey: undefined as KeyObject | undefined };
  const repositories = new Set(["acme/harness", "acme/evals"]);
  const renamed = new Map<string, string>();
  const now = () => new Date(clock()).toISOString();
  const change = (issue: GitHubIssue, fields: Partial<GitHubIssue>) =>
    Object.assign(issue, fields, { updated_at: now() });

  function add(fields: Partial<GitHubIssue>) {
    const { repository = "acme/harness" } = fields;
    const number = issues.length + 1;
    const html_url = `https://github.example/${repository}/issues/${number}`;
    const empty = { title: "", body: "", labels: [], assignees: [], comments: [], timeline: [] };
    const issue = {
      ...empty,
      id: 1000 + number,
      repository,
      number,
      html_url,
      state: "open",
      state_reason: null,
      closed_at: null,
      updated_at: now(),
      ...fields,
    };
    issues.push(issue);
    return issue as GitHubIssue;
  }

  function paged(rows: readonly object[], { path, query }: Request): Answer {
    const [page, size] = [Number(query.get("page") ?? 1), Math.min(100, Number(query.get("per_page") ?? 30))];
    const next = new URLSearchParams({ ...Object.fromEntries(query), page: `${page + 1}` });
    const headers = page * size < rows.length ? { link: `<${server.url}${path}?${next}>; rel="next"` } : undefined;
    return { body: rows.slice((page - 1) * size, page * size), headers };
  }

  function list(repository: string, request: Request) {
    const [since, label, wanted] = ["since", "labels", "state"].map((name) => request.query.get(name));
    const rows = issues
      .filter(
        (issue) =>
          issue.repository === repository &&
          !issue.isDeleted &&
          !issue.movedTo &&
          (wanted === "all" || issue.state === "open"),
      )
      .filter(({ updated_at, labels }) => (!since || updated_at >= since) && (!label || labels.includes(label)));
    return paged(rows.toReversed(), request);
  }

  function onIssue(issue: GitHubIssue, part: string, request: Request): Answer {
    const sent = JSON.parse(request.text || "{}");
    if (issue.isDeleted) return { status: 410, body: { message: "This issue was deleted" } };
    if (issue.movedTo) {
      // Only the issue itself is redirected, and only for someone who may read it.
      const { repository, number } = issue.movedTo;
      if (part || !repositories.has(repository)) return NOT_FOUND;
      return { status: 301, headers: { location: `${settings.apiUrl}/repos/${repository}/issues/${number}` } };
    }
    switch (`${request.method} ${part}`) {
      case "GET ":
        return { body: issue };
      case "PATCH ":
        return {
          body: change(issue, sent.state === "open" ? { ...sent, state_reason: "reopened", closed_at: null } : sent),
        };
      case "GET comments":
        return paged(issue.comments, request);
      case "POST comments":
        if (issue.locked)
          return { status: 403, body: { message: "Unable to create comment because issue is locked." } };
        return { status: 201, body: change(issue, { comments: [...issue.comments, sent] }) };
      case "GET events":
      case "GET timeline":
        return paged(issue.timeline, request);
      case "POST labels":
        for (const name of sent.labels.filter((label: string) => !issue.labels.includes(label))) {
          issue.timeline.push({ event: "labeled", created_at: now(), label: { name } });
        }
        return { body: change(issue, { labels: [...new Set([...issue.labels, ...sent.labels])] }).labels };
      case "POST assignees":
        if (state.hasCopilot && issue.assignees.length === 0) {
          issue.timeline.push({ event: "assigned", created_at: now(), assignee: { login: "Copilot" } });
        }
        return { status: 201, body: change(issue, { assignees: state.hasCopilot ? [{ login: "Copilot" }] : [] }) };
      case "DELETE assignees":
        return { body: change(issue, { assignees: [] }) };
      default: {
        const labels = issue.labels.filter((label) => `labels/${label}` !== part);
        return labels.length < issue.labels.length ? { body: change(issue, { labels }).labels } : NOT_FOUND;
      }
    }
  }

  function asApp(path: string, jwt: string): Answer {
    const [head, claims, signature = ""] = jwt.split(".");
    const isSigned =
      state.appKey &&
      verify("sha256", Buffer.from(`${head}.${claims}`), state.appKey, Buffer.from(signature, "base64url"));
    if (!isSigned) return { status: 401, body: { message: "A JSON web token could not be decoded" } };
    if (path.endsWith("/installation")) return { body: { id: 7 } };
    return { status: 201, body: { token: state.token, expires_at: new Date(Date.now() + 3_600_000), permissions: {} } };
  }

  const server = await standIn((request) => {
    const credential = request.headers.authorization?.split(" ")[1] ?? "";
    if (/\/(installation|access_tokens)$/.test(request.path)) return asApp(request.path, credential);
    if (credential !== state.token) return { status: 401, body: { message: "Bad credentials" } };
    const [, repository = "", collection, number, part = ""] =
      /^\/api\/v3\/repos\/([^/]+\/[^/]+)(\/issues)?(?:\/(\d+))?(?:\/(.+))?$/.exec(request.path) ?? [];
    const newName = repositories.has(repository) ? undefined : renamed.get(repository);
    if (newName) {
      const location = `${server.url}${request.path.replace(repository, newName)}?${request.query}`;
      return { status: request.method === "GET" ? 301 : 307, headers: { location } };
    }
    if (!repositories.has(repository)) return NOT_FOUND;
    if (!collection) return { body: { has_issues: true, archived: false, private: true } };
    const { title, body, labels = [] } = JSON.parse(request.text || "{}");
    if (title?.length > 256 || body?.length > 65_536) return { status: 422, body: { message: "Validation Failed" } };
    const issue = issues.find((one) => one.repository === repository && one.number === Number(number));
    if (number) return issue ? onIssue(issue, part, request) : NOT_FOUND;
    if (request.method === "GET") return list(repository, request);
    return { status: 201, body: add({ repository, title, body, labels: state.mayPush ? labels : [] }) };
  });
  const settings = { token: TOKEN, repo: "acme/harness", apiUrl: `${server.url}/api/v3` };
  return {
    ...server,
    state,
    issues,
    settings,
    add,
    repositories,
    transfer(issue: GitHubIssue, repository: string) {
      const { title, body, labels, comments, state, closed_at } = issue;
      issue.movedTo = add({ repository, title, body, labels, comments, state, closed_at });
      return issue.movedTo;
    },
    rename(from: string, to: string) {
      repositories.add(to).delete(from);
      renamed.set(from, to);
      for (const issue of issues.filter(({ repository }) => repository === from)) {
        Object.assign(issue, { repository: to, html_url: issue.html_url.replace(from, to) });
      }
    },
    env: {
      TOOLNINES_GITHUB_TOKEN: TOKEN,
      TOOLNINES_GITHUB_REPO: settings.repo,
      TOOLNINES_GITHUB_API_URL: settings.apiUrl,
    },
    /** As a person does it. */
    close(number: number, state_reason = "completed") {
      const issue = issues[number - 1];
      if (issue) change(issue, { state: "closed", state_reason, closed_at: now() });
    },
    comments: (number: number) => issues[number - 1]?.comments.map(({ body }) => body.replace(/^<!--.*-->\n/, "")),
  };
}
