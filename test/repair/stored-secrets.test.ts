import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { MERGES } from "../../src/store/groups-state.ts";
import { put } from "../../src/store/records.ts";
import { withCells } from "../intake/support.ts";
import { raiseBug } from "../support/bugs.ts";
import { cursorStandIn } from "../support/cursor.ts";
import { gitHubStandIn } from "../support/github.ts";
import { outbound } from "../support/outbound.ts";
import { slackStandIn } from "../support/slack.ts";

const DSN = "shop:hunter2@tcp(db)/shop";

test("secrets that were stored in clear reach no issue, agent, Slack message or MCP answer", async () => {
  const github = await gitHubStandIn(() => service.time.now);
  const [cursor, slack] = [await cursorStandIn(), await slackStandIn()];
  const service = await outbound({
    notify: { slack: slack.settings },
    repair: { github: github.settings, agent: cursor.settings },
    // The second would also match our own ids.
    redaction: { patterns: ["ACME-\\d+", "[0-9a-f]{16}"] },
  });
  const { intake } = service.runtime;
  const write = intake.write.bind(intake);
  const errorMessage = `TypeError: cannot dial ${DSN} for ACME-77`;
  const unredacted = {
    errorMessage,
    title: errorMessage,
    errorStack: `    at dial (${DSN})`,
    arguments: JSON.stringify({ argv: ["curl", "-u", "ann:hunter2"], env: [{ Name: "API_TOKEN", Value: "hunter2" }] }),
    labels: { db_pw: "hunter2" },
  };
  vi.spyOn(intake, "write").mockImplementation((blocks) =>
    write(withCells(blocks, (row) => (row.errorClass ? unredacted : {}))),
  );
  const id = await raiseBug(service, { tool: "reset_password" }, { summary: `Mostly on ${DSN}` });
  await service.pass();

  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${await service.listen()}/mcp`)));
  onTestFinished(() => client.close());
  const ask = (name: string, input = {}) => client.callTool({ name, arguments: input });
  const answers = [await ask("get_brief", { id }), await ask("list_groups"), await ask("search_failures")];

  expect(JSON.stringify(await service.get("failures"))).toContain(DSN);
  for (const sent of [github.issues, cursor.requests, slack.messages, ...answers].map((one) => JSON.stringify(one))) {
    expect(sent).toContain("[redacted]");
    expect(sent).not.toMatch(/hunter2|ACME-77|TypeError: TypeError/);
  }
  expect(github.issues[0]?.title).toMatch(/^reset_password: TypeError: cannot dial/);
  expect(JSON.stringify(answers[1])).toContain(id);
});

test("the repair of a group that was merged into another ends with a comment, and is not taken for fixed", async () => {
  const github = await gitHubStandIn(() => service.time.now);
  const service = await outbound({ repair: { github: github.settings } });
  const groupId = await raiseBug(service);
  await service.pass();
  await service.runtime.store.records.save(put(MERGES, { groupId, intoId: "the-other" }));
  service.restart();
  await service.pass(2000);
  expect((await service.get(`repairs/${groupId}`)).state).toBe("declined");
  expect(github.comments(1)).toEqual([expect.stringContaining("the-other")]);
});
