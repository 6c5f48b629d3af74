/** What is the same for every event of a harness. */
export interface HarnessFields {
  service?: string | undefined;
  environment?: string | undefined;
  harnessVersion?: string | undefined;
  model?: string | undefined;
  /** The variant of each experiment. */
  experiments?: Record<string, string> | undefined;
  labels?: Record<string, string> | undefined;
}

/** What is the same for every event of a session. */
export interface SessionFields extends HarnessFields {
  parentSessionId?: string | undefined;
  userId?: string | undefined;
}

/** Any event that `POST /v1/events` takes. The session fills in the id, the time and its own fields. */
export interface EventInput {
  type: string;
  [field: string]: unknown;
}

export interface UserMessage {
  /** Needed only by the satisfaction judge. */
  text?: string | undefined;
  size?: number | undefined;
  /** The harness's own score of the work that this message answers, from 0 (bad) to 1 (good). */
  satisfaction?: number | undefined;
  /** The first message of a conversation. */
  opening?: boolean | undefined;
}

export type EvalResult = { suite?: string | undefined; task: string } & ({ score: number } | { passed: boolean });

export interface ToolFailure {
  message?: string | undefined;
  /** One of the error classes. It wins over the service's rules. */
  class?: string | undefined;
  type?: string | undefined;
  code?: string | number | undefined;
  stack?: string | undefined;
}

/** Later values win, except that experiments and labels add up. */
export function mergeFields(base: SessionFields, changes: SessionFields): SessionFields {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const both = (field: "experiments" | "labels"): Record<string, string> | undefined =>
    (base[field] ?? changes[field]) && { ...base[field], ...changes[field] };
  return { ...base, ...Object.fromEntries(given), experiments: both("experiments"), labels: both("labels") };
}
