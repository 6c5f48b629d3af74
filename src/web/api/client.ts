import { formatDuration } from "../../shared/format.ts";
import { type Params, queryString } from "../../shared/query-string.ts";
import { SECOND_MS } from "../../shared/time.ts";

export type { Params };

const TOKEN_KEY = "toolnines.token";
/** A service that hangs keeps the connection open, so only a deadline tells. */
const TIMEOUT_MS = 60 * SECOND_MS;
const TIMED_OUT = 504;

export class ApiError extends Error {
  /** 0 when no answer came. */
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** Kept across tabs, since every link from Slack opens a new one. */
export const token = {
  get: (): string | null => localStorage.getItem(TOKEN_KEY),
  set: (value: string): void => localStorage.setItem(TOKEN_KEY, value),
  clear: (): void => localStorage.removeItem(TOKEN_KEY),
};

/** A template tag that keeps each value inside one segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  params?: Params;
  body?: object;
  signal?: AbortSignal;
  timeoutMs?: number | undefined;
}

export async function callApi<Answer>(route: string, { timeoutMs = TIMEOUT_MS, ...call }: Call = {}): Promise<Answer> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  try {
    return await request(route, {
      ...call,
      signal: AbortSignal.any([deadline.signal, ...(call.signal ? [call.signal] : [])]),
    });
  } catch (error) {
    if (!deadline.signal.aborted) throw error;
    throw new ApiError(`The service gave no answer in ${formatDuration(timeoutMs)}.`, TIMED_OUT);
  } finally {
    clearTimeout(timer);
  }
}

async function request<Answer>(route: string, { method, params = {}, body, signal }: Call): Promise<Answer> {
  const bearer = token.get();
  const headers = {
    ...(bearer && { authorization: `Bearer ${bearer}` }),
    ...(body && { "content-type": "application/json" }),
  };
  const url = `/api/v1/${route}${queryString(params)}`;
  const response = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new ApiError("The service does not answer.", 0);
  });
  // A proxy in front of the service writes its own error pages.
  const answer = await response.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (response.ok) return answer;
  throw new ApiError(answer?.error ?? `The service answered with status ${response.status}.`, response.status);
}
