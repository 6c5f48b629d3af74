import { expect, onTestFinished, test, vi } from "vitest";
import { testClient } from "./stand-ins.ts";

function edit({ outcome }) {
  if (outcome === "throws") throw new TypeError("no hunks");
  return outcome === "swallows" ? "Error: no hunks" : "Done.";
}

test("state is asked for when a call fails, hidden or not, and never otherwise", async () => {
  const { session, sent } = await testClient();
  const stateOf = ({ tool, input, error }) => ({ files: { [tool]: input.outcome }, values: { said: error.message } });
  const tools = session.wrapTools({ edit }, { stateOf });
  expect(() => tools.edit({ outcome: "throws" })).toThrow("no hunks");
  tools.edit({ outcome: "swallows" });
  tools.edit({ outcome: "works" });
  expect((await sent()).map(({ toolState }) => toolState)).toEqual([
    { files: { edit: "throws" }, values: { said: "no hunks" } },
    { files: { edit: "swallows" }, values: { said: "Error: no hunks" } },
    undefined,
  ]);
});

test.each([
  [() => JSON.parse("{"), "JSON"],
  [() => Promise.reject(new Error("late")), "must be synchronous"],
  [() => ({ eol: "\n" }), "must give { files, values }"],
  [() => ({ files: { "a.ts": Buffer.from("a") } }), "files must map paths to text"],
  [() => ({ values: [1] }), "values must be an object"],
  [() => ({ values: { rows: Array(100_000).fill(1) } }), "too large"],
])("a faulty hook is reported, and costs neither the call nor its error: %s", async (stateOf, problem) => {
  const { session, sent, problems } = await testClient();
  expect(() => session.wrapTool("edit", edit, { stateOf })({ outcome: "throws" })).toThrow("no hunks");
  expect((await sent()).map(({ status, toolState }) => [status, toolState])).toEqual([["error", undefined]]);
  expect(problems).toEqual([expect.stringContaining(problem)]);
});

test("state stays in the process when the arguments do", async () => {
  const { session, sent } = await testClient({ sendArguments: false });
  const stateOf = vi.fn();
  session.wrapTool("edit", edit, { stateOf })({ outcome: "swallows" });
  expect(await sent()).toHaveLength(1);
  expect(stateOf).not.toHaveBeenCalled();
});

test("a tool that runs in a reproduction reports nothing", async () => {
  vi.stubEnv("TOOLNINES_REPRODUCING", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { session, sent } = await testClient();
  session.wrapTool("edit", edit)({ outcome: "swallows" });
  expect(await sent()).toEqual([]);
});
