import { AsyncLocalStorage } from "node:async_hooks";
import { EventEmitter, once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { testClient } from "./stand-ins.ts";

test("calls are followed past an await only while one runs, since that slows every promise", async () => {
  const { session, sent } = await testClient();
  const disable = vi.spyOn(AsyncLocalStorage.prototype, "disable");
  onTestFinished(() => disable.mockRestore());
  const inner = session.wrapTool("read", () => "text");
  const { read } = session.wrapTools({ read: { execute: async ({ wait }, _context) => inner(await wait) } });
  const gate = new EventEmitter();
  const slow = read.execute({ wait: once(gate, "open") }, { toolCallId: "slow" });
  await read.execute({}, { toolCallId: "quick" });
  expect(disable).not.toHaveBeenCalled();
  gate.emit("open");
  await slow;
  expect(disable).toHaveBeenCalledTimes(1);
  await read.execute({}, { toolCallId: "later" });
  expect((await sent()).map(({ id }) => id)).toEqual(["quick", "slow", "later"]);
});

test("tools that are named like a graph's methods are still tools", async () => {
  const { session, sent, problems } = await testClient();
  session.wrapTools({ addNode: () => "added", compile: () => "compiled" }).compile();
  expect([await sent(), problems]).toMatchObject([[{ tool: "compile" }], []]);
});
