import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { evaluatorJobs } from "../../src/service/jobs.ts";
import { serve } from "../support/cli.ts";
import { testApp } from "../support/runtime.ts";

async function runExample(url, ...args) {
  const options = { cwd: join(import.meta.dirname, "../.."), env: { ...process.env, TOOLNINES_URL: url } };
  return (await promisify(execFile)("npm", ["run", "example", "--ignore-scripts", "--", ...args], options)).stdout;
}

test("the example harness mends its project, and the service sees each call for what it is", async () => {
  const service = await serve();
  const output = await runExample(service.url, "--bug", "search-crash");
  expect(output.match(/shell: ok/g)).toHaveLength(2);

  const tools = async () =>
    Object.fromEntries((await service.list("tools")).map(({ tool, model, byClass }) => [`${model} ${tool}`, byClass]));
  await expect.poll(tools).toEqual({
    "gpt-5.5 apply_patch": {},
    "gpt-5.5 read_file": { UnexpectedEnvironment: 1 },
    "gpt-5.5 search": { Unknown: 1 },
    "gpt-5.5 shell": { UnexpectedEnvironment: 1 },
    "claude-opus-4-6 str_replace": {},
    "claude-opus-4-6 read_file": { UnexpectedEnvironment: 1 },
    "claude-opus-4-6 search": { Unknown: 1 },
    "claude-opus-4-6 shell": { UnexpectedEnvironment: 1 },
  });
  const sound = { calls: 7, lost: 0, cannotTell: 0 };
  const preserved = async () => (await (await fetch(`${service.url}/api/v1/reasoning/preserved`)).json()).preserved;
  await expect.poll(preserved).toMatchObject([sound, sound]);
});

test("the example harness with a reasoning bug gives an alert that names the version, and a repair with a brief", async () => {
  const { app, runtime } = await testApp({ now: Date.now() });
  const url = await app.listen({ port: 0, host: "127.0.0.1" });
  const get = async (path) => (await app.inject(`/api/v1/${path}`)).json();
  await runExample(url, "--models", "gpt-5.5", "--sessions", "3");
  await runExample(url, "--models", "gpt-5.5", "--sessions", "3", "--bug", "drop-reasoning");

  runtime.time.now = Date.now();
  for (const job of evaluatorJobs(runtime)) {
    await job.run(runtime.time.now);
    await job.stop?.();
  }

  const { alerts } = await get("alerts?kind=reasoning_dropped");
  expect(alerts).toMatchObject([
    {
      model: "gpt-5.5",
      evidence: { failures: 21, sessions: 3 },
      suspects: [{ dimension: "harnessVersion", value: "1.1.0-drop-reasoning" }],
    },
  ]);
  const { repairs } = await get(`repairs?alertId=${alerts[0].id}`);
  expect(repairs).toMatchObject([{ kind: "reasoning_dropped", state: "open" }]);
  const { markdown } = await get(`repairs/${repairs[0].id}/brief`);
  for (const words of ["1.1.0-drop-reasoning", "In step 1, the tool call was sent back without", "encrypted_content"]) {
    expect(markdown).toContain(words);
  }
});
