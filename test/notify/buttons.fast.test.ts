import { createHmac } from "node:crypto";
import { once } from "node:events";
import Fastify from "fastify";
import { serializerCompiler } from "fastify-type-provider-zod";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import { slackSection } from "../../src/notify/slack/settings.ts";
import { socketModeJob } from "../../src/notify/slack/socket-mode.ts";
import { webhookRoutes } from "../../src/server/routes/webhooks.ts";
import { anAlert } from "../support/example-alert.ts";
import { forwardProxy, named } from "../support/forward-proxy.ts";
import { slackStandIn } from "../support/slack.ts";
import { standIn } from "../support/stand-in.ts";

const NOW = Date.parse("2026-03-02T10:00:00Z");
const until = <Value>(read: () => Value) => expect.poll(read, { interval: 5 });

/** A store with the alert a1, whose saves end as the test says. */
function withStore(slack: object) {
  const save = vi.fn(async (..._changes: unknown[]): Promise<unknown> => undefined);
  const records = {
    get: async (_: unknown, id: string) => (id === "a1" ? anAlert() : undefined),
    list: async () => [],
    save,
  };
  const log = { warn: vi.fn(), error: vi.fn() };
  const config = { notify: { slack: slackSection.parse(slack) } };
  function holdNextSave() {
    const held = { resolve: (_?: unknown) => {}, reject: (_: Error) => {} };
    save.mockReturnValueOnce(new Promise((resolve, reject) => Object.assign(held, { resolve, reject })));
    return held;
  }
  return { dependencies: { config, store: { records }, clock: () => NOW, log } as never, save, holdNextSave, log };
}

const press = (action_ts: string, fields = {}, value = "a1") => ({
  type: "block_actions",
  user: { id: "U1", username: "on-call" },
  actions: [{ action_id: "acknowledge", value, action_ts }],
  ...fields,
});

describe("over HTTP", () => {
  async function withRoute() {
    const store = withStore({ signingSecret: "shared" });
    const app = Fastify().setSerializerCompiler(serializerCompiler);
    await app.register(async (scope) => webhookRoutes(scope as never, store.dependencies, {} as never));
    async function send(payload: object) {
      const body = `${new URLSearchParams({ payload: JSON.stringify(payload) })}`;
      const headers = {
        "content-type": "application/x-www-form-urlencoded",
        "x-slack-request-timestamp": `${NOW / 1000}`,
        "x-slack-signature": `v0=${createHmac("sha256", "shared")
          .update(`v0:${NOW / 1000}:${body}`)
          .digest("hex")}`,
      };
      return (await app.inject({ method: "POST", url: "/webhooks/slack", headers, body })).statusCode;
    }
    return { ...store, app, send, replies: await standIn() };
  }

  test("a press is acknowledged while the store is slow, a shutdown waits for it, and its failure is told", async () => {
    const { app, send, replies, save, holdNextSave } = await withRoute();
    const held = holdNextSave();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const status = send(press("1", { response_url: replies.url }));
    while (save.mock.calls.length === 0) await new Promise(setImmediate);
    vi.advanceTimersByTime(2000).useRealTimers();
    expect(await status).toBe(200);

    const toldAtClose = app.close().then(() => replies.requests.map(({ text }) => JSON.parse(text)));
    await new Promise(setImmediate);
    held.reject(new Error("ClickHouse at db.internal does not answer"));
    expect(await toldAtClose).toMatchObject([
      {
        response_type: "ephemeral",
        replace_original: false,
        text: "toolnines could not acknowledge the incident: its store failed. Press the button again.",
      },
    ]);
  });

  test("a press on an alert that is gone says so, and one whose failure cannot be told is not acknowledged", async () => {
    const { send, replies, save } = await withRoute();
    expect(await send(press("1", { response_url: replies.url }, "gone"))).toBe(200);
    await until(() => replies.requests[0]?.text).toContain("no longer stored");
    save.mockRejectedValueOnce(new Error("The disk is full"));
    expect(await send(press("2"))).toBe(500);
  });
});

describe("over Socket Mode", () => {
  async function withSockets(rename = (url: string) => url) {
    const slack = await slackStandIn();
    const store = withStore({ ...slack.settings, apiUrl: rename(slack.settings.apiUrl) });
    const server = new WebSocketServer({ server: slack.server });
    const sockets: WebSocket[] = [];
    const acknowledged: string[] = [];
    server.on("connection", (socket) => {
      const index = sockets.push(socket) - 1;
      socket.on("message", (data) => acknowledged.push(`${JSON.parse(`${data}`).envelope_id} on ${index}`));
      socket.send(JSON.stringify({ type: "hello" }));
    });
    const job = socketModeJob(store.dependencies, slack.appToken);
    onTestFinished(() => job.stop?.());
    const send = (index: number, message: object) => sockets[index]?.send(JSON.stringify(message));
    return {
      ...store,
      slack,
      server,
      sockets,
      acknowledged,
      job,
      connect: (now = NOW) => Promise.all([once(server, "connection"), job.run(now)]),
      refresh: (index: number, reason = "warning") => send(index, { type: "disconnect", reason }),
      deliver: (index: number, envelope_id: string, payload: object) =>
        send(index, { type: "interactive", envelope_id, payload }),
    };
  }

  test.each(["warning", "refresh_requested"])(
    "at a %s the next connection opens beside the old, and a press that comes on both acts once",
    async (reason) => {
      const { connect, refresh, deliver, sockets, acknowledged, save } = await withSockets();
      await connect();
      refresh(0, reason);
      refresh(0, "refresh_requested");
      await until(() => sockets).toHaveLength(2);
      deliver(0, "e1", press("1"));
      deliver(1, "e2", press("1"));
      await until(() => acknowledged.toSorted()).toEqual(["e1 on 0", "e2 on 1"]);
      expect(save).toHaveBeenCalledTimes(1);

      sockets[0]?.close();
      deliver(1, "e3", press("2"));
      await until(() => acknowledged).toContain("e3 on 1");
      expect([sockets.length, save.mock.calls.length]).toEqual([2, 2]);
    },
  );

  test("the old connection goes on while Slack refuses the next, whose rate limit is kept", async () => {
    const { slack, job, connect, refresh, deliver, acknowledged, log } = await withSockets();
    await connect();
    slack.fail(/connections.open/, { status: 429, headers: { "retry-after": "30" } });
    refresh(0);
    await until(() => log.error.mock.calls).toMatchObject([
      [{ error: "ratelimited", mend: undefined }, expect.any(String)],
    ]);
    await job.run(NOW + 29_000);
    deliver(0, "e1", press("1"));
    await until(() => acknowledged).toEqual(["e1 on 0"]);
    expect(slack.count(/connections.open/)).toBe(2);
    await connect(NOW + 30_000);
  });

  test("a connection that drops is opened again at once, but not without end", async () => {
    const { server, job, sockets, slack } = await withSockets();
    server.on("connection", (socket) => socket.close());
    await job.run(NOW);
    await until(() => [sockets.length, server.clients.size]).toEqual([3, 0]);
    await job.stop?.();
    expect(slack.count(/connections.open/)).toBe(3);
  });

  test("a shutdown waits for a press, acknowledges it, and closes every connection", async () => {
    const { connect, refresh, deliver, job, server, sockets, acknowledged, save, holdNextSave } = await withSockets();
    await connect();
    refresh(0);
    await until(() => sockets).toHaveLength(2);
    const held = holdNextSave();
    deliver(0, "e1", press("1"));
    await until(() => save).toHaveBeenCalled();
    const stopped = job.stop?.();
    await new Promise(setImmediate);
    held.resolve();
    await stopped;
    await until(() => [acknowledged, server.clients.size]).toEqual([["e1 on 0"], 0]);
  });

  test("the connection takes the proxy, whose refusal is not blamed on the token", async () => {
    const proxy = await forwardProxy();
    const { job, connect, deliver, acknowledged, log } = await withSockets(named);
    // The Web API is then forwarded, and only the WebSocket fails.
    proxy.refusing.tunnels = 403;
    await job.run(NOW);
    await until(() => log.error.mock.calls[0]?.[0]).toEqual({ error: expect.stringContaining(proxy.origin) });
    proxy.refusing.tunnels = undefined;
    await connect();
    deliver(0, "e1", press("1"));
    await until(() => acknowledged).toEqual(["e1 on 0"]);
  });
});
