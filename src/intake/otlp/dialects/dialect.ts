import type { Usage } from "../../../events/model-call.ts";
import type { ToolError } from "../../../events/tool-call.ts";
import type { Observation } from "../observation.ts";
import type { LogRecord, Span } from "../records.ts";

/** A call as a model's response lists it. */
export interface RequestedCall {
  id: string | undefined;
  tool: string | undefined;
}

/** A call that was refused before it ran, and so shows only in the prompt of the next step. */
export interface UntracedCall extends RequestedCall {
  arguments: unknown;
  error: ToolError;
  /** Where in the conversation it stands. */
  position: number;
}

/** What one convention makes of a span. Where a span follows several, the later ones fill in what is missing. */
export interface ParsedSpan {
  role: "tool" | "model" | "agent";
  model?: string | undefined;
  tool?: string | undefined;
  callId?: string | undefined;
  arguments?: unknown;
  result?: unknown;
  isMcp?: boolean;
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
