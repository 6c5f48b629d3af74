import type { Usage } from "../../../events/model-call.ts";
import type { ToolError } from "../../../events/tool-call.ts";
import type { Observation } from "../observation.ts";
import type { LogRecord, Span } from "../records.ts";

/** A call as a model's response lists it. */
export interface RequestedCall {
  id: string | undefined;
  tool: string | undefined;
}

/** A failed call that has no span of its own, and that another span tells of. */
export interface UntracedCall extends RequestedCall {
  arguments: unknown;
  error: ToolError;
  /** Where in the trace it stands, the same in each span that tells of it. */
  position: number | string;
  /** The next step's prompt, the response that asked for it, the node that was to run it, or an agent's error. */
  source: "prompt" | "response" | "node" | "status";
  /** Nothing in the node's report rules out that the tool ran, and so has a span after all. */
  mayHaveRun?: boolean;
}

/** What one convention makes of a span. Where a span follows several, the later ones fill in what is missing. */
export interface ParsedSpan {
  role: Observation["role"];
  model?: string | undefined;
  tool?: string | undefined;
  callId?: string | undefined;
  arguments?: unknown;
  result?: unknown;
  isMcp?: boolean;
  /** It waits for a person or an outside result. */
  isPaused?: boolean;
  /** Takes the place of the span's status and exception. */
  thrownError?: ToolError | undefined;
  /** A failure that the convention marks beside the result. */
  returnedError?: ToolError | undefined;
  errorClass?: string | undefined;
  usage?: Usage;
  costUsd?: number | undefined;
  requested?: RequestedCall[] | undefined;
  untraced?: UntracedCall[] | undefined;
}

export type SpanDialect = (span: Span) => ParsedSpan | undefined;

/** A harness with events of its own. Each reader gives undefined for what is not that harness's. */
export interface HarnessDialect {
  readLog(record: LogRecord): Observation[] | undefined;
  readSpan?(span: Span): Observation[] | undefined;
}
