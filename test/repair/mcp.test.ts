import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { expect, onTestFinished, test } from "vitest";
import { alertJobs } from "../../src/alerts/jobs.ts";
import { editCalls } from "../support/bugs.ts";
import { CLI, runCli } from "../support/cli.ts";
import { outbound } from "../support/outbound.ts";

const tokens = { read: "r".repeat(32), admin: "a".repeat(32) };

async function connect(transport: Transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

test("an agent finds its way from a repair to a session, over HTTP and over stdio, and a person by the CLI", async () => {
  const { runtime, time, turn, pass, listen } = await outbound({ tokens });
  await runtime.send(editCalls(time.now).map((call) => ({ ...call, sessionId: `team/a b?${call.sessionId}` })));
  await turn(alertJobs(runtime));
  await pass();
  const url = await listen();
  const bearer = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });
  const env = { TOOLNINES_URL: url, TOOLNINES_TOKEN: tokens.read };
  const address = new URL(`${url}/mcp`);
  await expect(connect(new StreamableHTTPClientTransport(address))).rejects.toThrow(/token/);

  let id = "";
  for (const transport of [
    new StreamableHTTPClientTransport(address, { requestInit: bearer(env.TOOLNINES_TOKEN) }),
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], env }),
  ]) {
    const client = await connect(transport);
    const text = async (name: string, input = {}) =>
      ((await client.callTool({ name, arguments: input })).content as { text: string }[])[0]?.text ?? "";
    const json = async (name: string, input = {}) => JSON.parse(await text(name, input));
    expect((await client.listTools()).tools.map(({ annotations }) => annotations?.readOnlyHint)).toEqual(
      Array(6).fill(true),
    );
    expect((await json("list_repairs")).repairs).toHaveLength(1);
    [{ id }] = (await json("list_groups", { search: "HUNKS" })).groups;
    expect(await text("get_brief", { id })).toContain("applyEdit");
    const { failures, nextOffset } = await json("search_failures", { groupId: id, limit: 2 });
    expect([failures.length, nextOffset]).toEqual([2, 2]);
    expect((await json("get_session_timeline", { id: failures[0].sessionId })).calls).toHaveLength(5);
    expect((await json("get_tool_health", { tool: "edit_file" })).tools).toMatchObject([{ calls: 300, failures: 60 }]);
    expect(await text("list_groups", { from: "yesterday" })).toContain("expected an ISO time");
    expect(await client.callTool({ name: "get_brief", arguments: { id: "nothing" } })).toMatchObject({ isError: true });
  }

  expect((await runCli(["repair", "show", id], { env })).stdout).toContain("## What fixed means");
  expect(await runCli(["repair", "close", id], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("admin"),
  });
});
