import { onTestFinished, vi } from "vitest";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { Reporter } from "../../src/proxy/reader/reporter.ts";
import { Traffic } from "../../src/proxy/reader/traffic.ts";
import { checkSession } from "../../src/reasoning/check-session.ts";
import { loadModelFacts } from "../../src/reasoning/model-rules.ts";
import { Toolnines } from "../../src/sdk/client.ts";
import { EventQueue } from "../../src/sdk/queue.ts";

/** Throws on an event that the service would reject. */
export function parseAll(values) {
  return values.map((value) => {
    const { event, reason } = parseEvent(value, Date.now());
    if (!event) throw new Error(`Not an event: ${reason}`);
    return value;
  });
}

const facts = loadModelFacts([]);

/** The service's verdicts on the model calls among these events. */
export function checksOf(events) {
  const calls = events
    .filter(({ type }) => type === "model_call")
    .map(({ usage, time, ...call }) => ({ ...call, time: Date.parse(time), cachedInputTokens: null, ...usage }));
  const sessions = [...new Set(calls.map(({ sessionId }) => sessionId))];
  return sessions.flatMap((id) => [
    ...checkSession(
      calls.filter(({ sessionId }) => sessionId === id),
      facts,
    ),
  ]);
}

/** The proxy's reader, in this process. Its events are taken as they enter the SDK's queue. */
export function testReader({ fields = {}, sendArguments = true } = {}) {
  const lines: string[] = [];
  const counts: Record<string, number> = {};
  const count = (name, amount = 1) => {
    counts[name] = (counts[name] ?? 0) + amount;
  };
  let [client, traffic, lastId, now] = [undefined, undefined, 0, Date.now() - 3_600_000];
  const queued = vi.spyOn(EventQueue.prototype, "add").mockImplementation((line) => void lines.push(line));
  onTestFinished(() => queued.mockRestore());
  function restart() {
    client = new Toolnines({ sendArguments });
    // Nothing is ever queued, so this only lets go of the process's exit events.
    void client.close(0);
    traffic = new Traffic(new Reporter({ client, fields, count }), count);
  }
  restart();

  async function open(api, { headers = {}, form = "http", model = undefined } = {}) {
    const id = ++lastId;
    const take = (piece) => traffic.take({ id, time: ++now, ...piece });
    await take({ kind: "open", head: { api, model, form, headers, time: now } });
    const bytesOf = (body) =>
      body instanceof Uint8Array ? body : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
    return {
      take,
      data: (side, body) => take({ kind: "data", side, bytes: bytesOf(body) }),
      end: (hasGap = false) => take({ kind: "end", hasGap }),
    };
  }

  async function exchange(api, request, response, { encodings = {}, ...head } = {}) {
    const copy = await open(api, head);
    for (const [side, encoding] of Object.entries(encodings)) await copy.take({ kind: "encoding", side, encoding });
    await copy.data("request", request);
    await copy.take({ kind: "request-end" });
    await copy.data("response", response);
    await copy.end();
  }

  const events = (type?) =>
    parseAll(lines.map((line) => JSON.parse(line))).filter((event) => !type || event.type === type);
  return {
    open,
    exchange,
    restart,
    counts,
    lines,
    events,
    wait: (ms) => {
      now += ms;
      traffic.attendToSlow(now);
    },
    /** Each tool call as "tool status". */
    calls: () =>
      events("tool_call").map(({ tool, status, hiddenError }) => `${tool} ${hiddenError ? "hidden" : status}`),
    sessions: () => new Set(events().map(({ sessionId }) => sessionId)).size,
    losses: () => checksOf(events()).flatMap(({ reasoning }) => reasoning.losses.map(({ kind }) => kind)),
  };
}
