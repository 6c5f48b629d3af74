import { execFile } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/runtime.ts";
import { collector, testClient } from "./stand-ins.ts";

const ROOT = join(import.meta.dirname, "../..");
const run = promisify(execFile);
const deploy = { type: "deploy" };

test("events go out in one batch, with the token, without being asked", async () => {
  const { toolnines, session, requests } = await testClient({ token: "t0ken", flushIntervalMs: 5 });
  for (let count = 0; count < 50; count++) session.emit(deploy);
  await expect.poll(() => toolnines.stats.sent).toBe(50);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer t0ken"]);
});

test("a batch is sent again with the same ids until the service takes it", async () => {
  const { toolnines, session, requests, problems } = await testClient({ faults: [503, 200] });
  session.emit(deploy);
  expect(await toolnines.flush(30_000)).toBe(true);
  expect(requests.map(({ body }) => body)).toEqual(Array(3).fill(requests[0].body));
  expect(problems[0]).toBe("Events are waiting: the service answered 503");
});

test("a refused batch and an invalid event are counted, told of and not sent again", async () => {
  const { toolnines, session, problems, sent } = await testClient({ faults: [401] });
  session.emit(deploy);
  await sent();
  session.emit({ type: "tool_call", status: "ok" });
  session.emit(deploy);
  await sent();
  expect(toolnines.stats).toEqual({ sent: 1, dropped: 1, rejected: 1, queued: 0 });
  expect(problems).toEqual(["Events were dropped: the service answered 401", expect.stringMatching(/rejected.*tool/)]);
});

test("a full queue counts what it drops, even when the listener throws", async () => {
  const { toolnines, session } = await testClient({ maxQueueSize: 1000, onProblem: () => expect.unreachable() });
  for (let count = 0; count < 100; count++) session.emit(deploy);
  const { queued } = toolnines.stats;
  expect(queued).toBeLessThan(12);
  expect(await toolnines.close()).toEqual({ sent: queued, dropped: 100 - queued, rejected: 0, queued: 0 });
});

test("a token that cannot be sent stays out of the warning", async () => {
  const { toolnines, session, problems } = await testClient({ token: "sec\nret" });
  session.emit(deploy);
  void toolnines.flush(0);
  await expect.poll(() => problems[0]).toBe("Events are waiting: the service cannot be reached (TypeError)");
});

async function runHarness(url, ending) {
  const script = `
    import { Toolnines } from "${pathToFileURL(join(ROOT, "dist/sdk/index.js"))}";
    new Toolnines().wrapTool("grep", () => "")();
    ${ending}`;
  const env = { ...process.env, TOOLNINES_URL: url };
  const { code = 0, stderr } = await run(process.execPath, ["--input-type=module", "-e", script], { env }).catch(
    (e) => e,
  );
  return { code, stderr };
}

test.each([
  ["runs out of work", "", 0],
  ["calls process.exit", "process.exit(3)", 3],
  ["crashes", "throw new Error()", 1],
])("a harness that %s sends its last events and keeps its exit code", async (_, ending, code) => {
  const { url, events } = await collector();
  expect(await runHarness(url, ending)).toMatchObject({ code });
  expect(events).toMatchObject([{ tool: "grep" }]);
});

test("a harness ends although the service is down, and says what was lost", async () => {
  const { url } = await collector(Array(100).fill(503));
  expect(await runHarness(url, "")).toEqual({ code: 0, stderr: expect.stringContaining("Events were dropped") });
});

test("the packed SDK installs alone, loads by import and by require, and keeps the types of tools", async () => {
  const [source, user] = [scratchFolder(), scratchFolder()];
  cpSync(join(ROOT, "src/sdk"), join(source, "src/sdk"), { recursive: true });
  cpSync(join(ROOT, "tsconfig.json"), join(source, "tsconfig.json"));
  await run("ln", ["-s", join(ROOT, "node_modules"), source]);
  const { stdout } = await run("npm", ["pack", "--silent", "--pack-destination", user], {
    cwd: join(source, "src/sdk"),
  });
  writeFileSync(join(user, "package.json"), '{"type": "module"}');
  await run("npm", ["install", "--offline", "--no-audit", `./${stdout.trim()}`], { cwd: user });

  const harness = `import { type Session, Toolnines } from "toolnines-sdk";
    export const session: Session = new Toolnines({ maxQueueSize: 0, onProblem() {} }).session();
    class Grep { #hits = 2; run() { return this.#hits; } }
    const [grep]: Grep[] = session.wrapTools([new Grep()]);
    const { size, list } = session.wrapTools({ size: (text: string) => text.length, list: { execute: async () => [1] } });
    // @ts-expect-error
    export const wrong = () => size(1);
    export const listed: () => Promise<number[]> = list.execute;
    console.log(size("four").toFixed(1), grep?.run());`;
  writeFileSync(join(user, "common.cts"), harness);
  const mixed = `import * as common from "./common.cjs";\nexport const same: Session = common.session;`;
  writeFileSync(join(user, "module.mts"), `${harness}\n${mixed}`);
  for (const module of ["nodenext", "node16"]) {
    await run(join(ROOT, "node_modules/.bin/tsc"), ["--strict", "--module", module, "module.mts"], { cwd: user });
  }
  expect((await run(process.execPath, ["common.cjs"], { cwd: user })).stdout).toBe("4.0 2\n");
  expect((await run(process.execPath, ["module.mjs"], { cwd: user })).stdout).toBe("4.0 2\n4.0 2\n");
});
