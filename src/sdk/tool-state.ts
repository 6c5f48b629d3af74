import { types } from "node:util";
import { argumentsJson } from "./arguments.ts";
import type { ToolFailure } from "./events.ts";
import { isObject } from "./exchange/json.ts";

/** What it takes, beside the arguments, to make a call fail again. */
export interface ToolState {
  /** The text of small files, by the path that the tool knows them by. A reproduction writes them to its folder. */
  files?: Record<string, string> | undefined;
  /** Anything else, as JSON. A reproduction has it in the variable TOOLNINES_STATE. */
  values?: Record<string, unknown> | undefined;
}

export interface FailedCall {
  tool: string;
  input: unknown;
  error: ToolFailure;
}

export type StateOf = (call: FailedCall) => ToolState | undefined;

/** The hook's answer as JSON. Whatever goes wrong in it is reported, and the call is sent without. */
export function toolStateJson(
  stateOf: StateOf,
  call: FailedCall,
  report: (problem: string) => void,
): string | undefined {
  try {
    const state = stateOf(call);
    return state ? checkedJson(state) : undefined;
  } catch (error) {
    report(`A tool's state was not attached: ${error instanceof Error ? error.message : "stateOf threw"}`);
    return undefined;
  }
}

function checkedJson(state: ToolState): string {
  if (types.isPromise(state)) {
    state.catch(() => undefined);
    throw new Error("stateOf must be synchronous");
  }
  const { files, values, ...others } = state;
  if (Object.keys(others).length > 0) throw new Error("stateOf must give { files, values }");
  const json = argumentsJson({ files, values });
  if (json === undefined) throw new Error("it is too large, or is no JSON");
  // What the service would refuse takes the whole event with it.
  const sent = JSON.parse(json);
  const isText = (text: unknown): boolean => typeof text === "string";
  if (sent.files !== undefined && !(isObject(sent.files) && Object.values(sent.files).every(isText))) {
    throw new Error("files must map paths to text");
  }
  if (sent.values !== undefined && !isObject(sent.values)) throw new Error("values must be an object");
  return json;
}
