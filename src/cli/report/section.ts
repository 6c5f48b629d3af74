import type { Runtime } from "../../service/runtime.ts";

export interface Report {
  /** Keys of the `--json` report. */
  data: Record<string, unknown>;
  /** The same for people. Empty when there is nothing to say. */
  text(): string;
}

/** One part of a replay's report, over everything in the store. */
export type Section = (runtime: Runtime) => Promise<Report>;
