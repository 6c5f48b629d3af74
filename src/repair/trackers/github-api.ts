import { createPrivateKey } from "node:crypto";
import { App, Octokit, RequestError } from "octokit";
import { REQUEST_TIMEOUT_MS } from "../../model/delivery.ts";
import type { Issue } from "../../model/repair.ts";
import { reveal, revealToken, type Secret } from "../../outbox/secret.ts";
import { RateLimitError, RefusedError, retryAfterMs, SetupError, serverTime } from "../../outbox/send-errors.ts";
import { truncate } from "../../shared/format.ts";
import { outboundFetch } from "../../shared/network/outbound.ts";
import { VERSION } from "../../shared/package-files.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import type { RepairSettings } from "../settings.ts";

export type Repository = { owner: string; repo: string };
export type IssueAddress = Repository & { issue_number: number };
type Use<Address, Result> = (octokit: Octokit, address: Address) => Promise<Result>;

/** Lends a client, and turns its errors into those that the outbox acts on. */
export interface GitHubApi {
  onRepository<Result>(project: string, use: Use<Repository, Result>): Promise<Result>;
  onIssue<Result>(issue: Issue, use: Use<IssueAddress, Result>): Promise<Result>;
}

const PEM_REMEDY = "Give the whole text of the .pem file, and not its path.";
const ignore = (): void => undefined;

/** Faults of the setup that only their message tells apart. */
const remediesFor = (project: string): [RegExp, string][] => [
  [/was archived/i, `Unarchive ${project}, or choose another repository.`],
  [/\bSAML\b/, "Authorize the token for the organization's single sign-on."],
  [/IP allow list/i, "Add this machine's address to the organization's IP allow list."],
  [/"resource":"Label"/, "Check repair.github.labels and repair.agent.label."],
];

export function failureOf(failure: unknown, project: string): unknown {
  if (!(failure instanceof RequestError) || !failure.response) return failure;
  const { status, response } = failure;
  const message = `HTTP ${status} ${truncate(failure.message.replace(/\s+/g, " "), 300)}`;
  if (status >= 500) return new Error(message);
  const now = serverTime(response.headers.date);
  const isExhausted = response.headers["x-ratelimit-remaining"] === "0";
  const untilReset = isExhausted ? Number(response.headers["x-ratelimit-reset"]) * SECOND_MS - now : undefined;
  const waitMs = retryAfterMs(response.headers["retry-after"]?.toString(), now) ?? untilReset;
  // Writing too fast is also answered with 422.
  const isLimited = status === 403 ? waitMs !== undefined || /rate limit/i.test(message) : /too quickly/i.test(message);
  if (status === 429 || isLimited) {
    return new RateLimitError(message, waitMs || MINUTE_MS);
  }
  if (status === 401) return new SetupError(message, "Check TOOLNINES_GITHUB_TOKEN, or the App's ID and private key.");
  // Blocked, a comment would hold back the reopening that comes after it.
  if (/issue is locked/i.test(message)) return new RefusedError(`${message} Unlock it, and retry.`);
  const known = remediesFor(project).find(([pattern]) => pattern.test(message));
  if (known) return new SetupError(message, known[1]);
  if (status === 410) return new SetupError(message, `Turn on issues for ${project}.`);
  if (![403, 404, 451].includes(status)) return new RefusedError(message);
  const remedy = `Check that ${project} exists, and that the token or App may read and write its issues.`;
  return new SetupError(message, remedy);
}

function privateKeyOf(secret: Secret): string {
  // An environment file cannot hold line breaks, so they are commonly written as \n.
  const pem = reveal(secret).replaceAll("\\n", "\n");
  try {
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    throw new SetupError("the App's private key is not in PEM", PEM_REMEDY);
  }
}

/** A renamed repository redirects. `fetch` would repeat a write as a GET after a 301, and report success. */
async function send(url: string, init: RequestInit): Promise<Response> {
  const options = { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
  if (init.method === "GET") return outboundFetch(url, options);
  const response = await outboundFetch(url, { ...options, redirect: "manual" });
  const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
  if (!location) return response;
  await response.body?.cancel();
  const target = new URL(location, url);
  if (target.origin !== new URL(url).origin)
    throw new Error(`it redirects to ${target.origin}. Check repair.github.apiUrl.`);
  return outboundFetch(target, { ...options, redirect: "error" });
}

export function gitHubApi({ token, appId, privateKey, apiUrl }: RepairSettings["github"]): GitHubApi {
  // Left to itself octokit repeats a create whose answer was lost, and sleeps through a rate limit.
  const Client = Octokit.defaults({
    baseUrl: apiUrl,
    userAgent: `toolnines/${VERSION}`,
    retry: { enabled: false },
    throttle: { enabled: false },
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    request: { fetch: send },
  });
  const clients = new Map<string, Octokit>();

  async function connect(owner: string, repo: string): Promise<Octokit> {
    if (!appId || !privateKey) return new Client({ auth: revealToken(token ?? "") });
    const app = new App({ appId, privateKey: privateKeyOf(privateKey), Octokit: Client });
    const { data } = await app.octokit.rest.apps.getRepoInstallation({ owner, repo });
    return app.getInstallationOctokit(data.id);
  }

  const onRepository: GitHubApi["onRepository"] = async (project, use) => {
    const [owner = "", repo = ""] = project.split("/");
    try {
      const octokit = clients.get(project) ?? (await connect(owner, repo));
      clients.set(project, octokit);
      return await use(octokit, { owner, repo });
    } catch (failure) {
      // The App may have been installed anew.
      clients.delete(project);
      throw failureOf(failure, project);
    }
  };
  return {
    onRepository,
    onIssue: ({ project, ref }, use) =>
      onRepository(project, (octokit, repository) => use(octokit, { ...repository, issue_number: Number(ref) })),
  };
}

export const hasStatus = (failure: unknown, status: number): boolean =>
  failure instanceof RequestError && failure.status === status;
