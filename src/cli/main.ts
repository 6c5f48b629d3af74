#!/usr/bin/env node
import { inspect } from "node:util";
import { messageOf, UnavailableError, UserError } from "../shared/errors.ts";
import { plain, tell } from "./output.ts";
import { createProgram } from "./program.ts";

// A reader such as `head` may stop early, which is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

function report(error: unknown): void {
  const isExpected = error instanceof UserError || error instanceof UnavailableError;
  const [summary = ""] = messageOf(error).split("\n");
  tell(`toolnines: ${isExpected ? error.message : plain(summary)}`);
  if (process.env.TOOLNINES_LOG_LEVEL === "debug") tell(inspect(error));
  else if (!isExpected) tell("Run it again with TOOLNINES_LOG_LEVEL=debug to see where this happened.");
  process.exitCode = 1;
}

// Rejections that nobody awaits end up here too.
process.on("uncaughtException", (error) => {
  report(error);
  process.exit();
});

await createProgram().parseAsync().catch(report);
