import type { ModelCall } from "../../events/model-call.ts";
import type { ToolCall } from "../../events/tool-call.ts";

/** Marks a stored model call that was a side request. */
export const SIDE_REQUEST_LABEL = "sideRequest";

export type CallEvent = ToolCall | ModelCall;

/** Who made a call and under what conditions. */
export type Context = Pick<
  ToolCall,
  | "sessionId"
  | "formerSessionId"
  | "parentSessionId"
  | "userId"
  | "service"
  | "environment"
  | "harnessVersion"
  | "experiments"
  | "labels"
>;

/** What one span or log record shows. A call may be seen several times, and its model is seen elsewhere. */
export interface Observation {
  /** The trace or session within which observations explain one another. */
  traceKey: string;
  /** Its name within the trace, the same when it is resent. A span's is its span id. */
  key: string;
  /** The key of the span around it, or the turn that a log record belongs to. */
  parent: string;
  /** A `link` only joins the spans around it. */
  role: "tool" | "model" | "agent" | "link";
  isSpan?: boolean;
  /** Its record has no id, so its event's is a digest of the record. */
  isAnonymous?: boolean;
  start: number;
  /** Its session, id and time come from this observation alone, so that every process stores it under one identity. */
  event?: CallEvent;
  model?: string | undefined;
  /** What a span says that also holds for the spans inside it. */
  context?: Context;
  /** Of a tool: the ids of its call and its model request. Of a model: those of its request and the calls it made. */
  references?: (string | undefined)[];
  /** Of a tool: the id that the model gave the call. */
  callId?: string | undefined;
  /** Of a tool: seen on the MCP transport, where its name has no prefix for the server. */
  isMcp?: boolean | undefined;
  /** Of a tool: the model to assume when nothing better is known. */
  likelyModel?: string | undefined;
  /** Of a tool: a failure as the graph's node around it tells it. `parent` is that node. */
  isNodeReport?: boolean;
  /** Of a node's report: the call may have a span of its own. */
  mayHaveRun?: boolean | undefined;
  /** Of a model: it made a title, a summary or the like, so a tool call that follows is not its own. */
  isSideRequest?: boolean;
}
