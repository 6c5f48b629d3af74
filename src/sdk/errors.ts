import type { ToolFailure } from "./events.ts";

/** An error that states its own class. Use it directly for a class that you added to the service's rules. */
export class ToolError extends Error {
  readonly errorClass: string;

  constructor(errorClass: string, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.name = new.target.name;
    this.errorClass = errorClass;
  }
}

/** The model's call was wrong. */
export class InvalidArgumentsError extends ToolError {
  constructor(message: string, options?: { cause?: unknown }) {
    super("InvalidArguments", message, options);
  }
}

/** The world is not as the context said. */
export class UnexpectedEnvironmentError extends ToolError {
  constructor(message: string, options?: { cause?: unknown }) {
    super("UnexpectedEnvironment", message, options);
  }
}

/** A vendor behind the tool failed. */
export class ProviderError extends ToolError {
  constructor(message: string, options?: { cause?: unknown }) {
    super("ProviderError", message, options);
  }
}

/** The call was cancelled or refused. */
export class UserAbortedError extends ToolError {
  constructor(message: string, options?: { cause?: unknown }) {
    super("UserAborted", message, options);
  }
}

/** The call ran out of time. */
export class TimeoutError extends ToolError {
  constructor(message: string, options?: { cause?: unknown }) {
    super("Timeout", message, options);
  }
}

/** Twice what a failed command usually needs to show its cause; the service cuts it further. */
const MAX_TEXT_LENGTH = 16_000;

/** A long message says what ran at its start and what went wrong at its end, so the middle goes. */
export function shorten(text: string, length = MAX_TEXT_LENGTH): string {
  return text.length <= length ? text : `${text.slice(0, length / 2)}\n…\n${text.slice(-length / 2)}`;
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" ? shorten(value) : undefined);

/** Reads whatever was thrown. It goes by fields, not by class, since errors cross realms and package copies. */
export function describeThrown(thrown: unknown): ToolFailure {
  if (typeof thrown !== "object" || thrown === null) return { message: shorten(String(thrown)) };
  const { message, name, code, stack, errorClass, cause } = thrown as Record<string, unknown>;
  // Node's fetch says only "fetch failed", and keeps the reason in its cause.
  const inner = (cause ?? {}) as Record<string, unknown>;
  const [own, reason] = [textOf(message), textOf(inner.message)];
  const className = thrown.constructor?.name;
  return {
    message: own && reason && !own.includes(reason) ? `${own}: ${reason}` : (own ?? reason),
    class: textOf(errorClass ?? inner.errorClass),
    type: name === "Error" && className ? className : textOf(name),
    code: [code, inner.code].find((value) => typeof value === "string" || typeof value === "number"),
    stack: textOf(stack),
  };
}
