import type { BaseLogger } from "pino";
import { UnavailableError } from "../shared/errors.ts";

export interface OtlpFailure {
  statusCode: number;
  message: string;
  retryAfterSeconds?: number;
}

/**
 * An exporter drops its batch on a 500, so a fault of ours is answered as one that will pass. Python's drops it on
 * a 429 too, so a full queue is also a 503, with its own shorter wait.
 */
export function otlpFailure(error: Error & { statusCode?: number }, log: Pick<BaseLogger, "error">): OtlpFailure {
  const { statusCode = 500, message } = error;
  if (error instanceof UnavailableError)
    return { statusCode: 503, message, retryAfterSeconds: error.retryAfterSeconds };
  if (statusCode < 500) return { statusCode, message };
  log.error({ err: error }, "OTLP export failed");
  return otlpFailure(new UnavailableError("Something went wrong in toolnines. Its log has the cause.", 503), log);
}
