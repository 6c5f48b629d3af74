import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { evaluatorJobs } from "../../src/service/jobs.ts";
import { testApp } from "../support/runtime.ts";

async function runExample(url, ...args) {
  const options = { cwd: join(import.meta.dirname, "../.."), env: { ...process.env, TOOLNINES_URL: url } };
  return (await promisify(execFile)("npm", ["run", "example", "--ignore-scripts", "--", ...args], options)).stdout;
}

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
