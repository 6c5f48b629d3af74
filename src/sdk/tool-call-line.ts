import type { ToolFailure } from "./events.ts";

export interface StartedCall {
  tool: string;
  time: number;
  /** The session's fields, as the inside of a JSON object. */
  fieldsJson: string;
  argumentsJson: string | undefined;
}

export interface Ending {
  durationMs: number;
  resultSize: number | undefined;
  error?: ToolFailure | undefined;
  /** Found in the result of a call that did not fail by its own account. */
  hiddenError?: ToolFailure | undefined;
  stateJson?: string | undefined;
}

let lastSecond = { start: Number.NaN, text: "" };

/** Formatting a date costs as much as the rest of an event, so each second is formatted once. */
function isoTime(time: number): string {
  const milliseconds = time % 1000;
  const start = time - milliseconds;
  if (start !== lastSecond.start) lastSecond = { start, text: new Date(start).toISOString().slice(0, -"000Z".length) };
  return `${lastSecond.text}${String(milliseconds).padStart(3, "0")}Z`;
}

/** A `tool_call` event as JSON. Written out by hand because this runs for every call. */
export function toolCallLine(idJson: string, call: StartedCall, ending: Ending): string {
  const { durationMs, resultSize, error, hiddenError, stateJson } = ending;
  return (
    `{"type":"tool_call","id":${idJson},"time":"${isoTime(call.time)}",${call.fieldsJson},` +
    `"tool":${JSON.stringify(call.tool)},"durationMs":${Math.round(durationMs * 100) / 100},` +
    (call.argumentsJson === undefined ? "" : `"arguments":${call.argumentsJson},`) +
    (resultSize === undefined ? "" : `"resultSize":${resultSize},`) +
    (hiddenError ? `"hiddenError":${JSON.stringify(hiddenError)},` : "") +
    (stateJson ? `"toolState":${stateJson},` : "") +
    (error ? `"status":"error","error":${JSON.stringify(error)}}` : `"status":"ok"}`)
  );
}
