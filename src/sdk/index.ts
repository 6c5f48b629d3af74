export { Toolnines, type ToolninesOptions } from "./client.ts";
export {
  InvalidArgumentsError,
  ProviderError,
  TimeoutError,
  ToolError,
  UnexpectedEnvironmentError,
  UserAbortedError,
} from "./errors.ts";
export type { EventInput, HarnessFields, SessionFields, ToolFailure } from "./events.ts";
export type { Stats } from "./queue.ts";
export type { Session, SessionOptions } from "./session.ts";
export type { ToolOptions } from "./wrap-tool.ts";
