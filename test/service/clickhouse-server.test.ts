import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/calls.ts";
import { runCli, serve } from "../support/cli.ts";
import { startClickHouse } from "../support/clickhouse.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";
import { tlsFront } from "../support/tls.ts";

test.skipIf(!findProgram("cc") || !findProgram("openssl"))(
  "a backup moves an embedded store to a server behind TLS and a password, which a replay then leaves alone",
  async () => {
    const folder = scratchFolder();
    const [backup, events] = [join(folder, "backup.gz"), join(folder, "events.jsonl")];
    const small = await serve();
    await small.post([call("a"), call("b")]);
    expect((await runCli(["backup", backup, "--url", small.url])).stdout).toMatch(/^Saved \d+ rows/);
    await small.stop();

    const clickhouse = await startClickHouse(folder, { password: "p@ss/word" });
    onTestFinished(clickhouse.kill);
    const { port, caFile } = await tlsFront(clickhouse.port);
    const urlWith = (password: string) => `https://toolnines:${encodeURIComponent(password)}@127.0.0.1:${port}/moved`;
    const env = { TOOLNINES_CLICKHOUSE_URL: urlWith("p@ss/word"), TOOLNINES_CLICKHOUSE_CA_FILE: caFile };
    const restore = (changes = {}) => runCli(["restore", backup], { env: { ...env, ...changes } });

    const refused = await restore({ TOOLNINES_CLICKHOUSE_URL: urlWith("wrong-secret") });
    expect(refused.stderr).toMatch(/Cannot use the ClickHouse server at https:.*Authentication failed/);
    expect(refused.stderr).not.toContain("wrong-secret");
    expect((await restore({ TOOLNINES_CLICKHOUSE_CA_FILE: "" })).stderr).toMatch(/self.signed certificate/);
    expect((await restore()).stdout).toContain("to the ClickHouse server");

    writeFileSync(events, JSON.stringify(call("replayed")));
    expect((await runCli(["replay", events], { env })).code).toBe(0);
    const large = await serve({ env });
    await large.post([call("b"), call("c")]);
    await expect.poll(() => large.list("tools")).toMatchObject([{ calls: 3 }]);
    expect(existsSync(join(large.data, "clickhouse"))).toBe(false);
  },
);
