import { describe, expect, test } from "vitest";
import { collector, listen } from "../sdk/stand-ins.ts";
import { findProgram } from "../support/programs.ts";
import { runPython } from "./support.ts";

const python = findProgram(process.env.TEST_PYTHON ?? "python3");

const PRELUDE = `
import asyncio, dataclasses, inspect, multiprocessing, os, sys, time, toolnines
from toolnines import reported, session

@reported
def echo(value=None):
    return value
`;
const run = (url, script, env = {}) => runPython(python, ["-c", PRELUDE + script], { TOOLNINES_URL: url, ...env });

describe.skipIf(!python)("the decorator in the docs", () => {
  test("reports what each call did, and changes nothing for its caller", async () => {
    const { url, events, requests } = await collector();
    const script = `
class QuotaError(Exception):
    error_class = "ProviderError"

class GraphInterrupt(Exception):
    pass

@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    pass

class Files:
    @reported
    def read(self, path, *, error=None):
        "Reads a file"
        raise error or FileNotFoundError(path)

@reported
async def wait(seconds):
    await asyncio.sleep(seconds)
    return "Error: no answer"

def raised(call):
    try:
        call()
    except BaseException as error:
        return error

async def cancel():
    task = asyncio.create_task(wait(60))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()

with session(sessionId="s1", model="gpt-5.5"):
    assert echo([1]) == [1]
    raised(lambda: Files().read("a.txt"))
    for error in QuotaError("spent"), GraphInterrupt(), FrozenError():
        assert raised(lambda: Files().read("a.txt", error=error)) is error
    assert isinstance(raised(lambda: echo(other=1)), TypeError)
    with session(sessionId="s2"):
        assert asyncio.run(wait(0)) == "Error: no answer"
    asyncio.run(cancel())
assert inspect.iscoroutinefunction(wait) and Files.read.__doc__ == "Reads a file"
assert list(inspect.signature(wait).parameters) == ["seconds"]
`;
    expect(await run(url, script, { TOOLNINES_TOKEN: "t0ken" })).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(events).toMatchObject([
      { tool: "echo", status: "ok", sessionId: "s1", model: "gpt-5.5", arguments: { value: [1] } },
      {
        tool: "read",
        error: { type: "FileNotFoundError", message: "a.txt", stack: expect.stringContaining("in read") },
      },
      { error: { class: "ProviderError" }, arguments: { path: "a.txt", error: "QuotaError" } },
      { error: { type: "FrozenError" } },
      { error: { class: "InvalidArguments" }, arguments: { other: 1 } },
      { tool: "wait", sessionId: "s2", model: "gpt-5.5", result: "Error: no answer" },
      { tool: "wait", sessionId: "s1", error: { class: "UserAborted" } },
    ]);
    expect([events[1].arguments, requests[0].headers.authorization]).toEqual([{ path: "a.txt" }, "Bearer t0ken"]);
  });

  test("reports a call whatever its values are, and within bounds", async () => {
    const { url, events, requests } = await collector();
    const script = `
circular = []
circular.append(circular)
for value in circular, {(1, 2): 3}, b"bytes", "\\ud800", "x" * 10**6, ["x"] * 10**5:
    assert echo(value) is value

@reported
def lines():
    yield 1
`;
    expect(await run(url, script)).toMatchObject({ code: 0, stderr: expect.stringContaining("lines is a generator") });
    expect(events.map(({ status }) => status)).toEqual(Array(6).fill("ok"));
    expect(requests[0].body.length).toBeLessThan(15_000);
  });

  test("follows a tool under another decorator, sizes a result whole, and reaches loopback directly", async () => {
    const { url, events } = await collector();
    const script = `
import functools

def with_database(tool):
    return functools.wraps(tool)(lambda **arguments: tool("database", **arguments))

@reported
@with_database
async def find(database, key):
    return {"a": "found"}[key]

assert asyncio.run(find(key="a")) == "found"
try:
    asyncio.run(find(key="b"))
except KeyError:
    echo("x" * 20000)
    echo([float("nan")])
`;
    const elsewhere = await listen((_request, _body, response) => response.writeHead(403).end());
    expect(await run(url, script, { http_proxy: elsewhere })).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(events).toMatchObject([
      { status: "ok", result: "found" },
      { status: "error", error: { type: "KeyError" } },
      { resultSize: 20_000 },
      { result: ["NaN"] },
    ]);
    expect(events[1].error.class).toBeUndefined();
  });

  test("sends a batch again unchanged, and drops one that is refused", async () => {
    const { url, events, requests } = await collector([401, 503, 200]);
    const script = `
echo("refused")
assert toolnines.flush()
echo("kept")
while not toolnines.flush():
    pass
`;
    expect(await run(url, script)).toMatchObject({ code: 0, stderr: expect.stringContaining("status 401") });
    expect(new Set(requests.map(({ body }) => body).filter((body) => !body.includes("refused"))).size).toBe(1);
    expect([requests.length >= 4, events.at(-1).arguments]).toEqual([true, { value: "kept" }]);
  });

  test("is not held up by a service that never answers, keeps a bounded queue and ends", async () => {
    const url = await listen(() => undefined);
    const { code, stderr } = await run(url, "for number in range(5100): echo(number)");
    expect([code, stderr]).toEqual([0, "Events are being dropped: the queue is full\n5000 events were not sent\n"]);
  });

  test("sends each event once from a parent that crashes and from its forked children", async () => {
    const { url, events } = await collector();
    const script = `
echo("before")
child = multiprocessing.get_context("fork").Process(target=echo, args=["process"])
child.start()
child.join()
if os.fork() == 0:
    echo("fork")
    sys.exit()
os.wait()
echo("after")
raise RuntimeError("crash")
`;
    expect(await run(url, script)).toMatchObject({ code: 1 });
    expect(events.map((event) => event.arguments.value).sort()).toEqual(["after", "before", "fork", "process"]);
  });
});
