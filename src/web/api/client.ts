const TOKEN_KEY = "toolnines.token";

export type Params = Record<string, string | readonly string[] | number | boolean | null | undefined>;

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

export function queryString(params: Params): string {
  const pairs = Object.entries(params).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, `${one}`]));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** A template tag that keeps each value inside one segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  params?: Params;
  body?: object;
  signal?: AbortSignal;
}

export async function callApi<Answer>(
  route: string,
  { method, params = {}, body, signal }: Call = {},
): Promise<Answer> {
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
  if (response.ok) return answer;
  throw new ApiError(answer?.error ?? `The service answered with status ${response.status}.`, response.status);
}
