import type { z } from "zod";

/** Something the user can fix. The CLI prints its message with no stack, and the API answers with its status. */
export class UserError extends Error {
  readonly statusCode: number;

  constructor(message: string, statusCode = 400) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** A fault that should pass by itself. The caller keeps its events and sends them again. */
export class UnavailableError extends Error {
  readonly statusCode: 429 | 503;
  readonly retryAfterSeconds: number;

  constructor(message: string, statusCode: 429 | 503, options?: ErrorOptions) {
    super(message, options);
    this.statusCode = statusCode;
    // A full queue drains within a flush or two; a store that is down takes longer.
    this.retryAfterSeconds = statusCode === 429 ? 1 : 5;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a refused connection to a name with several addresses as an AggregateError with no message.
  return error instanceof AggregateError && !error.message ? messageOf(error.errors[0]) : error.message;
}

/** Why a file cannot be read: Node's message without the code before it and the system call after it. */
export function causeOf(error: unknown): string {
  return messageOf(error).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1");
}

/** "error.message: too long; status: …", short enough for one line of an answer. */
export function describeIssues(issues: readonly z.core.$ZodIssue[]): string {
  return issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}
