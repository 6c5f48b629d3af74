import { describe, expect, test } from "vitest";
import { InvalidArgumentsError, ToolError } from "../../src/sdk/index.ts";
import { testClient } from "./stand-ins.ts";

describe("a wrapped tool", () => {
  test("is reported with its session's fields, and with its arguments as they were when it was called", async () => {
    const { toolnines, sent } = await testClient({
      service: "agent",
      harnessVersion: "1.4.2",
      labels: { os: "linux" },
    });
    const session = toolnines.session({ id: "s", model: "gpt-5.5", labels: { plan: "pro" } });
    const variant = session.variant("short-prompt");
    const grep = session.wrapTool("grep", (input, _context) => {
      input.pattern = "changed";
      return "a.ts:1";
    });

    expect(grep({ pattern: "a" }, { messages: ["private"] })).toBe("a.ts:1");
    expect(await sent()).toEqual([
      {
        type: "tool_call",
        id: expect.any(String),
        time: expect.any(String),
        durationMs: expect.any(Number),
        sessionId: "s",
        service: "agent",
        harnessVersion: "1.4.2",
        model: "gpt-5.5",
        labels: { os: "linux", plan: "pro" },
        experiments: { "short-prompt": variant },
        tool: "grep",
        status: "ok",
        arguments: { pattern: "a" },
        resultSize: 6,
      },
    ]);
  });

  test.each([
    [new InvalidArgumentsError("no such line"), { class: "InvalidArguments", message: "no such line" }],
    [new ToolError("PolicyBlocked", "not here"), { class: "PolicyBlocked", type: "ToolError" }],
    [
      new TypeError("fetch failed", { cause: Object.assign(new Error("reset"), { code: "ECONNRESET" }) }),
      { type: "TypeError", message: "fetch failed: reset", code: "ECONNRESET" },
    ],
    ["plain text", { message: "plain text" }],
    [undefined, { message: "undefined" }],
  ])("throws on what it threw, at once or later: %s", async (thrown, error) => {
    const { session, sent } = await testClient();
    const fail = () => {
      throw thrown;
    };
    const { now, later } = session.wrapTools({ now: fail, later: async () => fail() });
    await expect((async () => now())()).rejects.toBe(thrown);
    await expect(later()).rejects.toBe(thrown);
    expect(await sent()).toMatchObject([
      { tool: "now", status: "error", error },
      { tool: "later", status: "error", error },
    ]);
  });

  test("that returns its failure is counted as failed", async () => {
    const { session, sent } = await testClient();
    session.wrapTool("mcp", () => ({ isError: true, content: [{ type: "text", text: "No table" }] }))();
    session.wrapTool("shell", () => ({ exit: 2 }), { failureOf: ({ exit }) => ({ code: exit }) })();
    expect((await sent()).map(({ error }) => error)).toEqual([{ message: "No table" }, { code: 2 }]);
  });

  test("that streams is reported when its stream ends or fails", async () => {
    const { session, sent } = await testClient();
    const tail = session.wrapTool("tail", async function* (fails) {
      yield "one";
      if (fails) throw new Error("gone");
    });
    const seen = [];
    const read = async (fails) => {
      for await (const line of tail(fails)) seen.push(line);
    };
    await read(false);
    await expect(read(true)).rejects.toThrow("gone");
    expect(seen).toEqual(["one", "one"]);
    expect(await sent()).toMatchObject([{ status: "ok", resultSize: 3 }, { status: "error" }]);
  });

  test("hands back a child process's promise, and does not run a query builder", async () => {
    const { session } = await testClient();
    const child = Object.assign(Promise.resolve(), { pid: 7 });
    // biome-ignore lint/suspicious/noThenProperty: a lazy thenable is the case under test
    const query = { then: () => expect.unreachable() };
    expect(session.wrapTool("shell", () => child)()).toBe(child);
    expect(session.wrapTool("sql", () => query)()).toBe(query);
  });

  test("works on, whatever its arguments, its result or the options hold", async () => {
    const { toolnines, session, sent } = await testClient();
    const circular = { count: 1n };
    circular.self = circular;
    const hostile = new Proxy({}, { ownKeys: () => expect.unreachable() });
    const echo = session.wrapTool("echo", (input) => input);
    for (const input of [circular, { count: 1n }, { content: "x".repeat(1e6) }, hostile]) {
      expect(echo(input) === input).toBe(true);
    }
    session.emit({ type: "deploy", description: circular });

    const [first, second, third] = await sent();
    expect([first.arguments, second.arguments]).toEqual([undefined, { count: "1" }]);
    expect(third.arguments.content.length).toBeLessThan(10_000);
    expect(toolnines.stats).toEqual({ sent: 3, dropped: 2, rejected: 0, queued: 0 });
  });

  test("sends no arguments when told not to", async () => {
    const { session, sent } = await testClient({ sendArguments: false });
    session.wrapTool("grep", (_input) => "")({ pattern: "private" });
    expect((await sent())[0]).not.toHaveProperty("arguments");
  });
});

test("a map or a list of tools keeps its shape, and each tool its own state", async () => {
  class Counter {
    name = "count";
    #count = 0;
    run() {
      return ++this.#count;
    }
  }
  const { session, sent } = await testClient();
  const search = { type: "web_search" };
  const object = session.wrapTools({ read: { description: "Reads", execute: () => "text" }, search });
  const [counter] = session.wrapTools([new Counter()]);
  const map = session.wrapTools(new Map([["list", () => []]]));

  expect([object.read.description, object.search, counter instanceof Counter]).toEqual(["Reads", search, true]);
  expect([object.read.execute(), counter.run(), map.get("list")()]).toEqual(["text", 1, []]);
  expect((await sent()).map(({ tool }) => tool)).toEqual(["read", "count", "list"]);
});

test("a class's methods are tools too, and a function keeps its properties", async () => {
  class Files {
    #root = "/work";
    grep = Object.assign(() => "", { description: "Searches" });
    list() {
      return this.#root;
    }
  }
  const { session, sent } = await testClient();
  const { list, grep } = session.wrapTools(new Files());
  expect([list(), grep.description]).toEqual(["/work", "Searches"]);
  expect(await sent()).toMatchObject([{ tool: "list" }]);
});

test("a class that only resembles a framework's is a class of tools, and its data is left alone", async () => {
  class Toolbox {
    tools = [];
    server = { _requestHandlers: new Map() };
    #read = { execute: () => "text" };
    get read() {
      return this.#read;
    }
    runTool() {}
    listTools() {}
    close() {}
  }
  const { session, sent, problems } = await testClient();
  const { runTool, listTools, read, server } = session.wrapTools(new Toolbox());
  for (const tool of [runTool, listTools, read.execute]) tool();
  expect((await sent()).map(({ tool }) => tool)).toEqual(["runTool", "listTools", "read"]);
  expect([Object.hasOwn(server._requestHandlers, "get"), problems]).toEqual([false, []]);
});

test("a tool that is wrapped twice counts once, and one that calls itself or another counts each time", async () => {
  const { toolnines, session, sent } = await testClient();
  const inner = toolnines.wrapTool("shell", async (exit) => ({ exit }), { failureOf: ({ exit }) => ({ code: exit }) });
  await session.wrapTools({ bash: inner }).bash(2);
  const tools = session.wrapTools({
    list: { execute: (depth, context) => (depth > 0 ? tools.list.execute(depth - 1, context) : undefined) },
    tree: { execute: (depth, context) => tools.list.execute(depth, context) },
  });
  tools.tree.execute(1, { toolCallId: "a" });
  expect(await sent()).toMatchObject([
    { tool: "bash", sessionId: "s1", error: { code: 2 } },
    { tool: "list" },
    { tool: "list" },
    { tool: "tree", id: "a" },
  ]);
});

test("an id or a thread that the service would refuse does not lose the call", async () => {
  const { toolnines, sent } = await testClient();
  const { read } = toolnines.wrapTools({ read: { lc_runnable: true, schema: {}, name: "read", invoke: () => "" } });
  for (const id of ["x".repeat(300), 'a"\n', " ", "transcript:1"]) {
    read.invoke({ type: "tool_call", id, args: {} }, { configurable: { thread_id: id } });
  }
  expect(await sent()).toHaveLength(4);
});

test("tools that sessions share report to the session that runs them", async () => {
  const { toolnines, session, sent } = await testClient();
  const { read } = toolnines.wrapTools({ read: async (_path) => "" });
  const work = async (path) => {
    await new Promise(setImmediate);
    await read(path);
  };
  await Promise.all([session.run(() => work("a")), session.child({ id: "s2" }).run(() => work("b"))]);
  expect(await sent()).toMatchObject([
    { sessionId: "s1", arguments: "a" },
    { sessionId: "s2", parentSessionId: "s1", arguments: "b" },
  ]);
});

test("a subagent's subagent belongs to the conversation, and gets its variants", async () => {
  const { session, sent } = await testClient();
  const grandchild = session.child().child();
  for (const name of "abcdefgh") expect(grandchild.variant(name)).toBe(session.variant(name));
  grandchild.userMessage({});
  expect(await sent()).toMatchObject([{ parentSessionId: "s1" }]);
});

test("messages, edits and scores are valid events", async () => {
  const { session, sent } = await testClient();
  session.userMessage({ size: 12, opening: true });
  session.codeChange({ repository: "app", files: [{ path: "a.ts", after: "export const total = price * count;\n" }] });
  session.codeChange({ repository: "app", files: [] });
  session.evalResult({ task: "mend", passed: true });
  expect((await sent()).map(({ type }) => type)).toEqual(["user_message", "code_change", "eval_result"]);
});

describe("a result", () => {
  test("leaves the process only if it is an error, which is then hidden", async () => {
    const { session, sent, requests } = await testClient({ hiddenFailures: { ignoreTools: ["tail"] } });
    const unreadable = {
      get error() {
        throw new Error("not loaded");
      },
    };
    session.wrapTool("edit", () => ({ error: "no hunks" }))();
    session.wrapTool("read", () => "a private file")();
    session.wrapTool("tail", () => "Error: a private log")();
    session.wrapTool("lazy", () => Object.create(unreadable))();
    session.emit({ type: "tool_call", tool: "emitted", status: "ok", result: "a private page" });
    session.emit({ type: "tool_call", tool: "emitted", status: "ok", result: "Error: no page" });

    const calls = (await sent()).map(({ tool, status, hiddenError }) => [tool, status, hiddenError?.message]);
    expect(calls).toEqual([
      ["edit", "ok", "no hunks"],
      ["read", "ok", undefined],
      ["tail", "ok", undefined],
      ["lazy", "ok", undefined],
      ["emitted", "ok", undefined],
      ["emitted", "ok", "Error: no page"],
    ]);
    expect(JSON.stringify(requests)).not.toContain("private");
  });

  test("with isError is a failure also when failureOf finds none", async () => {
    const { session, sent } = await testClient();
    const failureOf = ({ refused }) => (refused ? { message: refused } : undefined);
    const run = session.wrapTool("run", (result) => result, { failureOf });
    run({ isError: true, content: "no cart" });
    run({ isError: true, content: "no cart", refused: "by policy" });
    run({ content: "fine" });
    expect((await sent()).map(({ error }) => error?.message)).toEqual(["no cart", "by policy", undefined]);
  });
});
