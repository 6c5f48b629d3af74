import type { Json } from "../exchange/json.ts";
import type { Reporting } from "../tools/call.ts";
import type { ToolFunction } from "../tools/options.ts";

export interface Wrapping extends Reporting {
  /** Wraps a list or a record of tools, and notes those that it cannot. */
  wrapAll<Tools extends object>(tools: Tools): Tools;
  /** For what a copy cannot stand in for. `change` runs once; wrapping it again only redirects its calls. */
  inPlace(holder: object, change: (wrapping: Wrapping) => void): void;
  /** Notes a tool whose calls will not be reported. */
  cannotWrap(what: string): void;
  /** From now on, an MCP call that a wrapped function makes after an `await` is known to be inside it. */
  followFunctions(): void;
}

/** One kind of object that `wrapTools` knows. It goes by fields, since the SDK imports no framework. */
export interface Adapter {
  /** It wraps in place, and gives no copy. */
  changesOriginal?: true;
  recognises(value: Json): boolean;
  /** `name` is the key under which it was found, or else the name that it gives itself. */
  wrap(value: Json, name: string, wrapping: Wrapping): unknown;
}

export const isFunction = (value: unknown): value is ToolFunction => typeof value === "function";

export const hasMethods = (value: Json, ...names: string[]): boolean => names.every((name) => isFunction(value[name]));
