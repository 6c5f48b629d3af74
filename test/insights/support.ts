import { expect } from "vitest";
import { iso } from "../../src/shared/time.ts";
import { START, testApp } from "../support/runtime.ts";

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

/** The real app, with `get` for an answer that must be 200. */
export async function insightApp(options: Parameters<typeof testApp>[0] = {}) {
  const { app, runtime } = await testApp(options);
  async function get(path: string) {
    const response = await app.inject(`/api/v1/${path}`);
    expect(response.statusCode, response.body).toBe(200);
    return response.json();
  }
  return { runtime, get };
}

/** One session's events, a second apart, starting an hour ago unless told. */
export function inSession(sessionId: string, events: object[], common: object = {}, start = START - 3_600_000) {
  return events.map((event, index) => ({
    sessionId,
    id: `e${index}`,
    time: iso(start + index * 1000),
    ...common,
    ...event,
  }));
}

export const ok = (tool: string, args?: unknown) => ({ tool, status: "ok", arguments: args });
export const failed = (tool: string, message = "no answer", errorClass = "Timeout") => ({
  tool,
  status: "error",
  error: { class: errorClass, message },
});
export const request = (inputTokens: number, more: object = {}, usage: object = {}) => ({
  type: "model_call",
  usage: { inputTokens, outputTokens: 0, ...usage },
  ...more,
});
