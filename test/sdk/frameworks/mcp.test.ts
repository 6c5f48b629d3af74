import * as client2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import * as server2 from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { testClient } from "../stand-ins.ts";

const INFO = { name: "test", version: "1" };
const text = (value) => ({ content: [{ type: "text", text: value }] });

const VERSIONS = {
  1: {
    Client,
    McpServer,
    InMemoryTransport,
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
  2: { ...server2, Client: client2.Client, call: (client, params, options) => client.callTool(params, options) },
};

async function connect(client, server, Transport = InMemoryTransport) {
  const [near, far] = Transport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
}

/** The server is wrapped before it has a tool, and gets its last one after it has connected. */
async function setUp(version, { wrapClient = (same) => same, wrapServer = (same) => same }) {
  const { Client, McpServer, InMemoryTransport, call } = VERSIONS[version];
  const [client, server] = [wrapClient(new Client(INFO)), wrapServer(new McpServer(INFO))];
  const hooks = { onWait: () => undefined };
  server.registerTool("grep", { inputSchema: z.object({ pattern: z.string() }) }, ({ pattern }) => text(pattern));
  server.registerTool("query", {}, () => ({ ...text("No such table"), isError: true }));
  server.registerTool("wait", {}, () => new Promise(() => hooks.onWait()));
  await connect(client, server, InMemoryTransport);
  server.registerTool("edit", {}, ({ edits }) => edits.length);
  const answerTo = (name, input = {}, options = undefined) =>
    call(client, { name, arguments: input }, options).catch(({ code, message }) => ({ code, message }));
  return { client, hooks, answerTo };
}

async function callEach({ answerTo, hooks }) {
  const answers = [];
  for (const call of [["grep", { pattern: "x" }], ["grep", { pattern: 1 }], ["query"], ["edit"], ["nothing"]]) {
    answers.push(await answerTo(...call));
  }
  answers.push(await answerTo("wait", {}, { timeout: 20 }));
  const controller = new AbortController();
  hooks.onWait = () => controller.abort();
  return [...answers, await answerTo("wait", {}, { signal: controller.signal })];
}

describe.each([1, 2])("version %d of the MCP SDK", (version) => {
  test.each(["wrapClient", "wrapServer", "wrapClient and wrapServer"])("%s", async (sides) => {
    const { toolnines, sent, problems } = await testClient();
    const wrap = (one) => toolnines.wrapTools(toolnines.wrapTools(one));
    const answers = await callEach(
      await setUp(version, Object.fromEntries(sides.split(" and ").map((side) => [side, wrap]))),
    );
    expect(answers).toEqual(await callEach(await setUp(version, {})));

    const stack = sides.includes("wrapServer") && { type: "TypeError", stack: expect.stringContaining("mcp.test.ts") };
    expect(await sent()).toMatchObject([
      { tool: "grep", status: "ok", arguments: { pattern: "x" } },
      { tool: "grep", error: { message: expect.stringContaining("Input validation error") } },
      { tool: "query", error: { message: "No such table" } },
      { tool: "edit", error: { message: expect.stringContaining("Cannot read properties"), ...stack } },
      { tool: "nothing", error: { message: expect.stringContaining("Tool nothing not found") } },
      {
        tool: "wait",
        error: sides.includes("wrapClient") ? { message: expect.stringContaining("timed out") } : { class: "Timeout" },
      },
      { tool: "wait", error: { class: "UserAborted" } },
    ]);
    expect(problems).toEqual([]);
  });
});

test("a low-level server's protocol error is a failure, and its request for a login a pause", async () => {
  const { toolnines, sent } = await testClient();
  const server = toolnines.wrapTools(new Server(INFO, { capabilities: { tools: {} } }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    throw new McpError(params.arguments.code, "Not now");
  });
  const client = new Client(INFO);
  await connect(client, server);
  server.transport.sessionId = "m1";
  for (const code of [-32042, -32603]) {
    await expect(client.callTool({ name: "pay", arguments: { code } })).rejects.toMatchObject({ code });
  }
  expect(await sent()).toMatchObject([{ tool: "pay", sessionId: "m1", error: { code: -32603 } }]);
});

test("an MCP call under a wrapped tool is that tool's call, unless it is another tool's with other arguments", async () => {
  const { session, sent } = await testClient();
  const { answerTo } = await setUp(1, { wrapClient: (client) => session.wrapTools(client) });
  const forward = (name) => async (input) => {
    await new Promise(setImmediate);
    // As OpenAI Agents does, which drops the flag.
    return (await answerTo(name, input)).content;
  };
  const tools = session.wrapTools({
    db__query: { execute: forward("query") },
    find: forward("grep"),
    report: { execute: () => forward("grep")({ pattern: "y" }) },
  });
  await tools.db__query.execute({}, { toolCallId: "a" });
  await tools.find({ pattern: "x" });
  await tools.report.execute({}, { toolCallId: "c" });
  expect(await sent()).toMatchObject([
    { id: "a", tool: "db__query", error: { message: "No such table" } },
    { tool: "find", status: "ok" },
    { tool: "grep", status: "ok" },
    { id: "c", tool: "report", status: "ok" },
  ]);
});

test("a client that is wrapped for a second session says so, and counts each call once", async () => {
  const { toolnines, session, sent, problems } = await testClient();
  const { client, answerTo } = await setUp(1, { wrapClient: (client) => session.wrapTools(client) });
  expect(toolnines.session({ id: "s2" }).wrapTools(client)).toBe(client);
  await answerTo("grep", { pattern: "x" });
  expect([await sent(), problems]).toMatchObject([
    [{ sessionId: "s2" }],
    [expect.stringContaining("a second session")],
  ]);
});
