import { destination, type Logger, pino } from "pino";
import type { Config } from "../config/config.ts";
import { messageOf } from "../shared/errors.ts";

/** JSON lines on standard error, which leaves standard output to the command. */
export function createLog(config: Config): Logger {
  return pino(
    {
      level: config.logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // An SDK's error carries its whole request, token included.
      serializers: { err: (error: unknown) => ({ message: messageOf(error), stack: (error as Error)?.stack }) },
    },
    destination({ fd: 2, sync: true }),
  );
}
