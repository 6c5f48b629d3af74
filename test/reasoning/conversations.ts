import { createHash } from "node:crypto";
import { checkSession } from "../../src/reasoning/check-session.ts";
import { loadModelFacts } from "../../src/reasoning/model-rules.ts";
import { reduceExchange } from "../../src/sdk/exchange/reduce.ts";
import { HistoryShortener } from "../../src/sdk/exchange/shorten.ts";
import { WRITERS } from "../../src/simulate/model-apis.ts";

export const MODELS = {
  "openai-responses": "gpt-5.2",
  "anthropic-messages": "claude-opus-4-6",
  gemini: "gemini-3-flash",
  "chat-completions": "kimi-k2.5",
};

const shippedFacts = loadModelFacts([]);

export const opaque = (name) => createHash("sha512").update(`${name}`).digest("base64");
export const thought = (name) => ({ kind: "thought", id: `${name}`, text: `I think ${name}`, payload: opaque(name) });
export const say = (text) => ({ kind: "text", text });
export const call = (name, path = name) => ({
  kind: "call",
  id: `call_${name}_x`,
  tool: "read",
  input: { path },
  result: "the file",
});

/** One exchange, in which `entries` are sent and `step` comes back. */
export function exchange(api, entries, step, options = {}) {
  const { model = MODELS[api], system = "Be brief.", tools = ["read", "grep"], request, response, ...rest } = options;
  const { input = 6000, cached = 6000, ...fields } = rest;
  return {
    api,
    model,
    request: { ...WRITERS[api].request({ model, system, tools, entries }), ...request },
    response: { ...WRITERS[api].response(step, { input, cached, output: 50 }), ...response },
    ...fields,
  };
}

/** The calls as they are stored. `arrive` picks the order in which they reach the service. */
export function reduceAll(exchanges, { arrive = (all) => all, restartsAt = -1 } = {}) {
  let histories = new HistoryShortener();
  const numbered = exchanges.map((each, number) => ({ id: `x${number}`, time: number * 1000, ...each }));
  return arrive(numbered).map(({ id, time, ...each }, number) => {
    if (number === restartsAt) histories = new HistoryShortener();
    const { model, usage, digests } = reduceExchange(each);
    return {
      id,
      time,
      model,
      inputTokens: usage.inputTokens ?? null,
      cachedInputTokens: usage.cachedInputTokens ?? null,
      digests: JSON.parse(JSON.stringify(histories.shorten("s", id, digests))),
    };
  });
}

export const judgeCalls = (calls, facts = shippedFacts) => [...checkSession(calls, facts)];
export const judge = (...exchanges) => judgeCalls(reduceAll(exchanges));

/** The last request's losses, or else its outcome. */
export function lastOutcome(...exchanges) {
  const { outcome, losses } = judge(...exchanges).at(-1).reasoning;
  return losses.map(({ kind }) => kind).join() || outcome;
}
