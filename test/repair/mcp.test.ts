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

test("an agent finds its way from an alert to a test, over HTTP and over stdio, and a person by the CLI", async () => {
  const { runtime, time, turn, pass, listen } = await outbound({ tokens });
  await runtime.send(editCalls(time.now).map((call) => ({ ...call, sessionId: `team/a b?${call.sessionId}` })));
  await runtime.send([{ type: "deploy", harnessVersion: "1.4.2", time: new Date(time.now - 600_000).toISOString() }]);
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
    const { tools } = await client.listTools();
    expect(new Set(tools.map(({ annotations }) => annotations?.readOnlyHint))).toEqual(new Set([true]));
    const { alerts } = await json("list_alerts", { kind: "unknown_error_rate" });
    const { alert } = await json("get_alert", { id: alerts[0].id });
    expect(alert).toMatchObject({ tool: "edit_file", groups: [{ title: expect.stringContaining("hunks") }] });
    expect(await json("get_breakdown", { by: "label:os", label: ["a=", "b="], os: "mac" })).toMatchObject({
      slices: [{ calls: 300 }],
      warnings: [{ parameter: "os" }],
    });
    expect((await json("get_tool_health", { label: ["a=", "b=1"] })).tools).toEqual([]);
    expect((await json("list_deploys")).deploys).toMatchObject([{ harnessVersion: "1.4.2" }]);
    expect((await json("get_series", { by: "harnessVersion" })).series).toMatchObject([
      { key: "1.4.2", points: [{ calls: 300, byClass: { Unknown: 60 } }] },
    ]);
    expect((await json("get_series", { groupId: alert.groups[0].id })).series).toEqual([
      { key: "", failures: 60, points: [{ time: expect.any(String), failures: 60 }] },
    ]);
    expect((await json("compare_calls", { id: alert.id })).differences).toMatchObject([
      { subject: "arguments.edits", trait: "is empty" },
    ]);
    expect(await text("get_reproduction", { id: alert.id })).toMatch(
      /toolnines reproduce .*"path": "src\/cart-.*registerTests/s,
    );
    expect((await json("list_repairs")).repairs).toHaveLength(1);
    [{ id }] = (await json("list_groups", { search: "HUNKS" })).groups;
    expect(await text("get_brief", { id })).toContain("applyEdit");
    expect((await json("get_group", { id })).cost).toMatchObject({ followed: { failures: 60 } });
    const { failures, nextOffset } = await json("search_failures", { groupId: id, limit: 2 });
    expect([failures.length, nextOffset]).toEqual([2, 2]);
    expect((await json("get_session_timeline", { id: failures[0].sessionId })).calls).toHaveLength(5);
    expect((await json("get_tool_health", { tool: "edit_file" })).tools).toMatchObject([{ calls: 300, failures: 60 }]);
    expect(await text("get_release", { id: "no-such" })).toContain("has come from version no-such");
    expect(await text("list_groups", { from: "yesterday" })).toContain("expected an ISO time");
    expect(await client.callTool({ name: "get_brief", arguments: { id: "nothing" } })).toMatchObject({ isError: true });
  }

  const sliced = await runCli(["tools", "--by", "label:os", "--label", "os=", "--last", "999w"], { env });
  expect(sliced.stdout).toMatch(/By os.*\(none\) +300 +80\.0%/s);
  const groupsWith = async (label: string) =>
    JSON.parse((await runCli(["groups", "list", "--label", label, "--last", "999w", "--json"], { env })).stdout).groups;
  expect(await Promise.all(["os=", "os=mac"].map(groupsWith))).toMatchObject([[{ id }], []]);
  expect((await runCli(["repair", "show", id], { env })).stdout).toContain("## What fixed means");
  expect(await runCli(["repair", "close", id], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("admin"),
  });
});
