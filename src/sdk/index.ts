export { assignVariant, type Variants } from "./assign-variant.ts";
export { Toolnines, type ToolninesOptions } from "./client.ts";
export type { CodeEdit, FileEdit } from "./code-change.ts";
export {
  InvalidArgumentsError,
  ProviderError,
  TimeoutError,
  ToolError,
  UnexpectedEnvironmentError,
  UserAbortedError,
} from "./errors.ts";
export type { EvalResult, EventInput, HarnessFields, SessionFields, ToolFailure, UserMessage } from "./events.ts";
export type { Exchange } from "./exchange/reduce.ts";
export type { Stats } from "./queue.ts";
export type { ResultRules, ResultShape } from "./results/rules.ts";
export type { Session, SessionOptions } from "./session.ts";
export type { FailedCall, ToolState } from "./tool-state.ts";
export type { ToolOptions } from "./tools/options.ts";
