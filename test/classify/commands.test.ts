import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, serve } from "../support/cli.ts";
import { scratchFolder } from "../support/runtime.ts";

const EVENTS = [
  { id: "a", tool: "grep", status: "ok" },
  { id: "b", tool: "grep", status: "error", error: { message: "timed out" } },
  { id: "c", tool: "search", status: "error", error: { message: "shard 3 is cold\u0007" } },
];

const coldRule = (example: string) => `rules:
  - name: cold
    class: ProviderError
    reason: The index is a vendor's.
    match: { message: is cold }
    examples: ${example}
`;

function files(contents: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(contents)) writeFileSync(join(folder, name), text);
  return (name: string) => join(folder, name);
}

test("classify prints one line for each failed call", async () => {
  const path = files({ "events.jsonl": EVENTS.map((event) => JSON.stringify(event)).join("\n") });
  const { stdout } = await runCli(["classify", path("events.jsonl"), "--json"]);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: "b", errorClass: "Timeout", rule: "timed-out", fingerprint: expect.stringMatching(/^v1-/) },
    { id: "c", errorClass: "Unknown", rule: null },
  ]);
  const text = (await runCli(["classify", path("events.jsonl")])).stdout;
  expect(text).toMatch(/^b +Timeout +timed-out .* grep: timed out\nc +Unknown /);
  expect(text).not.toContain("\u0007");
});

test("rules check passes good rules, and fails with the place of an example that misses", async () => {
  const path = files({ "good.yaml": coldRule("it is cold"), "bad.yaml": coldRule("it is warm") });
  expect(await runCli(["rules", "check", path("good.yaml")])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/1 of your own.*all hold/),
  });
  expect(await runCli(["rules", "check", path("bad.yaml")])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('bad.yaml:2: cold: the example "it is warm" does not match'),
  });
});

test("reclassify has a running service take up a new rule", async () => {
  const path = files({ "settings.yaml": "rules: own.yaml", "own.yaml": "" });
  const service = await serve({ args: ["--config", path("settings.yaml")] });
  await service.post(EVENTS);
  writeFileSync(path("own.yaml"), coldRule("it is cold"));
  const { stdout } = await runCli(["reclassify", "--url", service.url]);
  expect(stdout).toMatch(/^1 of 2 failed calls changed class\.\n.*\n +1 +Unknown +ProviderError +cold/);
  expect(await service.list("groups")).toContainEqual(
    expect.objectContaining({ tool: "search", errorClass: "ProviderError" }),
  );
});
