import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { runCall } from "../../src/repair/reproduce/runner.ts";
import { Toolnines } from "../../src/sdk/index.ts";
import { runCli } from "../support/cli.ts";
import { scratchFolder, testApp } from "../support/runtime.ts";
import { captured } from "./support.ts";

const CRLF = { toolState: { files: { "a.ts": "a\r\n" } } };
const SERVER = relative(process.cwd(), join(import.meta.dirname, "mcp-server.mjs"));

function run(call, options) {
  return runCall(call, { root: process.cwd(), timeoutMs: 60_000, allowShell: false, ...options }, {});
}

function moduleOf(source, folder = scratchFolder()) {
  writeFileSync(join(folder, "tools.mjs"), `import fs from "node:fs";\n${source}`);
  return join(folder, "tools.mjs");
}
const editing = (body) => `export const tools = { edit_file({ path, edits }) { ${body} } };`;

const nodeTest = (file, env = {}) =>
  promisify(execFile)(process.execPath, ["--test", file], { env: { ...process.env, ...env } }).catch(
    (failed) => failed,
  );

test.each([
  [editing("try { return edits[0].hunks } catch { return 'Done.' }"), "red", "It swallows TypeError"],
  [
    "export const tools = [{ name: 'edit_file', async *execute({ edits }) { yield 1; yield edits[0].hunks } }]",
    "red",
    "It throws",
  ],
  [editing("fs.readFileSync(path); return edits[0].hunks"), "cannot_tell", "ENOENT"],
  [editing("return { error: new RangeError('oops'), durationMs: 1n }"), "red", "oops"],
  [editing("process.exit(0)"), "cannot_tell", "no answer"],
  [editing("return new Promise(() => {})"), "cannot_tell", "no answer"],
  ["export const tools = { grep() {} }", "cannot_tell", "has no edit_file"],
  ["export const tools = {", "cannot_tell", "does not load"],
])("the module %s is %s", async (source, verdict, reason) => {
  expect(await run(captured(), { module: moduleOf(source) })).toEqual({
    verdict,
    reason: expect.stringContaining(reason),
  });
});

test.each([
  [{ framework: "langchain", isWrapped: true }, "red"],
  [{ framework: "openai" }, "red"],
  [{ framework: "openai", isWrapped: true }, "red"],
  [{ framework: "openai", isWrapped: true, isMended: true }, "green"],
  [{ framework: "mastra" }, "red"],
])("a framework's tool is called as that framework would: %j is %s", async (values, verdict) => {
  const call = captured({
    error: { type: "RangeError", message: "The edit has no hunks to apply" },
    toolState: { values },
  });
  expect(await run(call, { module: join(import.meta.dirname, "framework-tools.mjs") })).toEqual({
    verdict,
    reason: verdict === "red" ? "It throws RangeError: The edit has no hunks to apply" : 'It returns "0 hunks"',
  });
});

test("a fault that is a missing file shows only in a folder that has files", async () => {
  const module = moduleOf(editing("fs.readFileSync(path + '.bak')"));
  const error = { type: "Error", message: "ENOENT: no such file or directory, open 'src/b.ts.bak'" };
  expect((await run(captured({ error }), { module })).verdict).toBe("cannot_tell");
  expect((await run(captured({ error, ...CRLF }), { module })).verdict).toBe("red");
});

test("a tool that spins is stopped", async () => {
  const { reason } = await run(captured(), { module: moduleOf(editing("for (;;);")), timeoutMs: 1000 });
  expect(reason).toBe("It gave no answer in 1 s.");
});

test("attached files stay in a scratch folder that is then removed, beside the fixture and with the values", async () => {
  const [outside, fixture] = [join(scratchFolder(), "a.ts"), scratchFolder()];
  writeFileSync(join(fixture, "b.ts"), "b");
  const toolState = { files: { [outside]: "a", [`../..${outside}.old`]: "c" }, values: { eol: "crlf" } };
  const body =
    "return [process.cwd(), ...[path, 'b.ts'].map((one) => fs.readFileSync(one, 'utf8')), process.env.TOOLNINES_STATE]";
  const { reason } = await run(captured({ arguments: { path: outside }, toolState }), {
    module: moduleOf(editing(body)),
    fixture,
  });
  const [folder, ...seen] = JSON.parse(reason.replace("It returns ", ""));
  expect(seen).toEqual(["a", "b", '{"eol":"crlf"}']);
  expect([folder, outside, `${outside}.old`].filter((path) => existsSync(path))).toEqual([]);
});

test.each([
  ["bug", { ...CRLF, tool: "mcp__files__edit_file" }, "red", "hunks"],
  ["swallowed", CRLF, "red", "hunks"],
  ["fixed", CRLF, "green", "0 hunks"],
  ["bug", {}, "cannot_tell", "ENOENT"],
  ["bug", { tool: "grep" }, "cannot_tell", "no tool grep"],
])("a server on the official MCP SDK, %s, given %j, is %s", async (version, fields, verdict, reason) => {
  const mcp = `"${process.execPath}" '${SERVER}' ${version}`;
  expect(await run(captured(fields), { mcp })).toEqual({ verdict, reason: expect.stringContaining(reason) });
});

test("from the SDK's hook to a red run, a test that stands alone, and a green one; a shell waits for its flag", async () => {
  const { app, runtime } = await testApp({ now: Date.now() });
  const url = await app.listen({ port: 0, host: "127.0.0.1" });
  const toolnines = new Toolnines({ url });
  const crash = ({ edits = [] }) => edits[0].hunks;
  const tools = toolnines.wrapTools({ edit_file: crash, bash: crash }, { stateOf: () => CRLF.toolState });
  expect(() => tools.edit_file({ path: "a.ts", note: "\u001b[2J" })).toThrow();
  expect(() => tools.bash({ command: "true" })).toThrow();
  await toolnines.close();
  await runtime.send([]);
  const idOf = async (tool) =>
    (await app.inject(`/api/v1/failures?tool=${tool}&to=2100-01-01&from=2000-01-01`)).json().failures[0].error.groupId;
  const [project, moved] = [join(scratchFolder(), "project"), join(scratchFolder(), "moved")];
  mkdirSync(project);
  const module = moduleOf(editing("return fs.readFileSync(path, 'utf8').includes('\\r') ? [][0].hunks : 0"), project);
  const reproduce = async (tool, ...flags) =>
    runCli(["reproduce", await idOf(tool), "--url", url, "--module", module, ...flags]);

  const { code, stdout } = await reproduce("edit_file", "--write", join(project, "test/edit.test.mjs"));
  expect(code).toBe(1);
  expect(stdout).toMatch(/Call 1: edit_file \{"path":"a.ts","note":"\\u001b\[2J"\}.*Call 1: red/s);
  expect(await reproduce("edit_file", "--write", module)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("exists"),
  });
  expect((await reproduce("edit_file", "--no-such-flag")).code).toBe(3);
  expect((await nodeTest(join(project, "test/edit.test.mjs"))).stdout).toContain("The fault shows");

  const marker = join(scratchFolder(), "ran");
  moduleOf(
    `export const tools = { edit_file: () => 0, bash: () => fs.writeFileSync(${JSON.stringify(marker)}, "yes") };`,
    project,
  );
  expect(JSON.parse((await reproduce("edit_file", "--json")).stdout).verdict).toBe("green");
  expect((await reproduce("bash", "--write", join(project, "bash.test.mjs"))).code).toBe(3);
  renameSync(project, moved);
  expect((await nodeTest(join(moved, "test/edit.test.mjs"))).code).toBeUndefined();
  expect(await nodeTest(join(moved, "bash.test.mjs"))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("ALLOW_SHELL=1"),
  });
  expect(existsSync(marker)).toBe(false);
  await nodeTest(join(moved, "bash.test.mjs"), { ALLOW_SHELL: "1" });
  expect(readFileSync(marker, "utf8")).toBe("yes");
});
