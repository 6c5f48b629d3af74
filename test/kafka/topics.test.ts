import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call } from "../support/calls.ts";
import { runCli, serve } from "../support/cli.ts";
import { startKafka } from "../support/kafka.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";
import { saslFront } from "./sasl-front.ts";

type Service = Awaited<ReturnType<typeof serve>>;
const callsByTool = async (service: Service) =>
  Object.fromEntries((await service.list("tools")).map(({ tool, calls }: Record<string, unknown>) => [tool, calls]));

describe.skipIf(!findProgram("kcat"))("behind Kafka", () => {
  test("events from HTTP and from harnesses in any codec are stored, and bad messages are set aside", async () => {
    const kafka = await startKafka();
    const config = join(scratchFolder(), "toolnines.yaml");
    writeFileSync(config, "kafka: { compression: snappy }");
    const service = await serve({ env: kafka.env, args: ["--config", config] });

    const secret = `ghp_${"a1B2".repeat(9)}`;
    const failed = { status: "error", error: { message: `bad credentials ${secret}` } };
    const sessions = Array.from({ length: 40 }, (_, n) => call(`h${n}`, { sessionId: `s${n % 10}`, ...failed }));
    expect((await service.post(sessions.slice(0, 20))).status).toBe(200);
    expect((await service.post(sessions.slice(10))).status).toBe(200);
    for (const codec of ["gzip", "snappy", "lz4", "zstd"]) {
      const lines = Array.from({ length: 50 }, (_, n) => JSON.stringify(call(`${codec}${n}`, { tool: codec })));
      await kafka.produce("toolnines.events", lines, ["-z", codec]);
    }
    const after = JSON.stringify({ tool: "after", ...failed });
    await kafka.produce("toolnines.events", ["{not json", '{"tool":"x","status":"maybe"}', after], ["-p", "0"]);
    await kafka.produce("toolnines.rows", [after]);
    const asRows = ["-H", "format=1", "-H", "table=tool_calls", "-D", "|"];
    // A row as the first release wrote it, behind one that the store refuses.
    const seconds = Math.floor(Date.now() / 1000) - 60;
    const good = `${seconds}\ts\tbeside\t\t\tdefault\tdefault\tm\t\t{}\t{}\t0\t200\t${seconds}\tbeside\t1\t1\t\t\t[]`;
    const mixed = `not\tthe\tcolumns\n${good}${"\t".repeat(11)}\n`;
    await kafka.produce("toolnines.rows", [mixed], asRows);
    expect((await service.post([call("last", { tool: "last" })])).status).toBe(200);

    const expected = { grep: 40, gzip: 50, snappy: 50, lz4: 50, zstd: 50, after: 1, beside: 1, last: 1 };
    await expect.poll(() => callsByTool(service)).toEqual(expected);
    await expect.poll(() => kafka.read("toolnines.dead-letters"), { interval: 500 }).toHaveLength(4);
    const letters = await kafka.read("toolnines.dead-letters");
    const reasonFor = (value: string) => letters.find((letter) => letter.value === value)?.headers.reason;
    expect(reasonFor("{not json")).toMatch(/^line 1: not valid JSON/);
    expect(reasonFor('{"tool":"x","status":"maybe"}')).toMatch(/^line 1: status/);
    expect(reasonFor(after)).toContain("Harnesses produce to toolnines.events");
    expect(reasonFor(mixed)).toMatch(/^line 1: The store refused it: .*CANNOT_PARSE_DATETIME\)$/);

    const rows = (await kafka.read("toolnines.rows")).filter(({ key }) => key);
    expect(new Set(rows.map(({ key, partition }) => `${key} ${partition}`)).size).toBe(10);
    const stored = JSON.stringify([rows, await service.list("groups")]);
    expect(stored).toContain("bad credentials");
    expect(stored).not.toContain(secret);
    expect(await service.stop()).toBe(0);
  });

  test.skipIf(!findProgram("openssl"))(
    "TLS and SASL are used, and a wrong password or certificate is named",
    async () => {
      const kafka = await startKafka();
      const front = await saslFront(Number(kafka.address.split(":")[1]), "monitor", "right-password");
      const env = {
        TOOLNINES_KAFKA_BROKERS: `127.0.0.1:${front.port}`,
        TOOLNINES_KAFKA_CA_FILE: front.caFile,
        TOOLNINES_KAFKA_USERNAME: "monitor",
        TOOLNINES_KAFKA_PASSWORD: "right-password",
      };
      const failure = (changes: Record<string, string>) =>
        runCli(["serve", "--port", "0", "--data", scratchFolder()], { env: { ...env, ...changes } });
      const refused = await failure({ TOOLNINES_KAFKA_PASSWORD: "wrong-password" });
      expect(refused).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/Cannot use Kafka at .*authentication failed/),
      });
      expect(refused.stderr).not.toContain("wrong-password");
      const untrusted = await failure({ TOOLNINES_KAFKA_CA_FILE: "", TOOLNINES_KAFKA_TLS: "true" });
      expect(untrusted.stderr).toMatch(/self.signed certificate/);

      const service = await serve({ env });
      expect((await service.post([call("a")])).status).toBe(200);
      await expect.poll(() => callsByTool(service)).toEqual({ grep: 1 });
    },
  );
});
