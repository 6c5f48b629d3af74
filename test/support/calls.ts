import { iso } from "../../src/shared/time.ts";
import { START } from "./runtime.ts";

/** A tool call as a harness sends it. */
export const call = (id: string, more = {}) => ({
  id,
  time: iso(START),
  sessionId: "s1",
  tool: "grep",
  model: "m",
  status: "ok",
  ...more,
});

export const timedOut = { status: "error", error: { class: "Timeout", message: "no answer" } };
