import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ServiceClient } from "../../src/cli/client.ts";
import { ImportSender } from "../../src/cli/import-sender.ts";
import { UnavailableError } from "../../src/shared/errors.ts";
import { CLI, runCli } from "../support/cli.ts";
import { testApp } from "../support/runtime.ts";
import { at, claude, folderWith, lines, NOW } from "./support.ts";

const { user, assistant, use, result } = claude;
const SESSION = [assistant(0, use("1", "Bash")), user(1, result("1", "Exit code 1", true))];

async function service(now = NOW) {
  const { app, runtime } = await testApp({ now });
  const url = await app.listen({ port: 0, host: "127.0.0.1" });
  const calls = () => runtime.store.db.rows("SELECT tool, backfill FROM tool_calls FINAL ORDER BY time");
  return { app, url, calls };
}

test("replay reads standard input, reports on standard output, and tells of bad lines on standard error", async () => {
  const calls = Array.from({ length: 200 }, (_, n) => ({
    id: `c${n}`,
    time: at(n),
    tool: n % 2 ? "read" : "grep\u001b[2J",
    model: n % 2 ? "opus" : undefined,
    ...(n === 0 || n === 2 ? { error: "TypeError: x is not a function" } : { status: "ok" }),
  }));
  const input = lines([...calls, calls[0], { tool: "x" }]);
  const { code, stdout, stderr } = await runCli(["replay", "-", "--model", "gpt"], { input });
  expect([code, stderr]).toEqual([0, "standard input:202: status: missing\n"]);
  expect(stdout).toContain("Read 200 events (2026-03-02), and left out 1 copy and 1 invalid entry.");
  expect(stdout).toContain("99.0% succeeded, 0 failed for an expected cause and 2 as Unknown (2.0 nines)");
  expect(stdout).toMatch(/grep \[2J +gpt +100 +98\.0% +1\.7 +2 Unknown\n +read +opus +100 +100% +≥ 1\.4\n/);
});

test("an input with nothing in it is named, and one with nothing valid fails", async () => {
  const folder = folderWith({ "empty.txt": "", "typo.txt": lines([{ tool: "grep", staus: "ok" }]) });
  const run = (name) => runCli(["classify", join(folder, name)]);
  const [nothing, empty, typo] = await Promise.all([run(""), run("empty.txt"), run("typo.txt")]);
  expect(nothing).toMatchObject({ code: 0, stderr: expect.stringContaining(`${folder}: no .jsonl`) });
  expect(empty).toMatchObject({ code: 0, stderr: expect.stringContaining("empty.txt: it holds no events") });
  expect(typo).toMatchObject({ code: 1, stderr: expect.stringMatching(/"staus".*No event in the input is valid/s) });
});

test("what waits on standard input does not reach the store when files are replayed", async () => {
  const folder = folderWith({ "a.jsonl": lines(SESSION) });
  const { code, stdout } = await runCli(["replay", folder, "--json"], { input: "the next path of a shell loop\n" });
  expect([code, JSON.parse(stdout).events.accepted]).toEqual([0, 2]);
});

test("an import is backfill, and a later one adds nothing, even from a copy with another session and time", async () => {
  const { url, calls } = await service();
  const copy = SESSION.map((record) => ({ ...record, sessionId: "resumed", timestamp: at(9000) }));
  const run = async (records: unknown[]) =>
    JSON.parse((await runCli(["import", "-", "--url", url, "--json"], { input: lines(records) })).stdout).events;
  expect(await run(SESSION)).toEqual({ accepted: 2, duplicates: 0, rejected: 0 });
  expect(await run(copy)).toEqual({ accepted: 0, duplicates: 2, rejected: 0 });
  expect(await calls()).toEqual([{ tool: "Bash", backfill: true }]);
});

test("import --follow sends what is added as live traffic, and stops cleanly", async () => {
  const { url, calls } = await service(Date.now());
  const folder = folderWith({ "a.jsonl": lines(SESSION) });
  const child = spawn(process.execPath, [CLI, "import", folder, "--follow", "--url", url]);
  onTestFinished(() => void child.kill("SIGKILL"));
  expect(`${await once(child.stderr, "data")}`).toContain("Caught up");
  const now = { timestamp: new Date().toISOString() };
  appendFileSync(
    join(folder, "a.jsonl"),
    lines([assistant(2, use("2", "Read"), {}, now), user(3, result("2", ""), now)]),
  );
  await expect.poll(calls, { timeout: 30_000, interval: 250 }).toEqual([
    { tool: "Bash", backfill: true },
    { tool: "Read", backfill: false },
  ]);
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([0, null]);
});

test("a request whose answer was lost is sent again and counts once, and what the service refuses is told", async () => {
  const { url, calls } = await service();
  class LosingFirstAnswer extends ServiceClient {
    hasLost = false;
    override async request(...args: Parameters<ServiceClient["request"]>) {
      const response = await super.request(...args);
      if (this.hasLost) return response;
      this.hasLost = true;
      throw new UnavailableError("The connection broke", 503);
    }
  }
  const refused: unknown[] = [];
  const onRejected = (event: { id?: string } | undefined) => refused.push(event?.id);
  const sender = new ImportSender({ client: new LosingFirstAnswer(url), pause: async () => {}, onRejected });
  const call = { type: "tool_call", tool: "grep", status: "ok" } as const;
  await sender.add(
    [
      { ...call, id: "a", time: at(0) },
      { ...call, id: "b", time: "2030-01-01T00:00:00Z" },
    ],
    "backfill",
  );
  await sender.flush();
  expect(refused).toEqual(["b"]);
  expect(await calls()).toHaveLength(1);
});

test("an address at which another program answers is told as that", async () => {
  const other = createServer((_, response) => response.end("<html>")).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const client = new ServiceClient(`http://127.0.0.1:${other.address().port}`);
  await expect(client.json("GET", "/api/v1/tools")).rejects.toThrow("is not toolnines");
});

test("the service's answer carries warnings only when there are some", async () => {
  const { app } = await testApp();
  const post = async (payload: object) => (await app.inject({ method: "POST", url: "/v1/events", payload })).json();
  expect(await post({ tool: "grep", status: "OK" })).toEqual({ accepted: 1, rejected: [] });
  expect((await post({ tool: "grep", status: "ok", note: 1 })).warnings).toMatchObject([{ line: 1 }]);
});
