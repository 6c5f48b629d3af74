import { gzipSync } from "node:zlib";
import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, test, vi } from "vitest";
import { otlpJobs } from "../../src/intake/otlp/jobs.ts";
import { receiveOtlp } from "../../src/intake/otlp/receiver.ts";
import { UnavailableError, UserError } from "../../src/shared/errors.ts";
import { testApp, testRuntime } from "../support/runtime.ts";
import { chat, log, logs, post, span, storedCalls, tool, traces } from "./support.ts";

const PROTOBUF = "application/x-protobuf";
const field = (number, bytes) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(bytes)
      .finish(),
  );
const send = (app, payload, type = "application/json", more = {}, url = "/v1/traces") =>
  app.inject({ method: "POST", url, payload, headers: { "content-type": type, ...more } });

const call = traces([span(2, tool("grep"), { parent: 1 })]);
const itsModel = traces([span(1, chat("gpt"), { to: 90 })]);

describe("answers", () => {
  test("metrics, and spans of a known kind that are no calls, are taken, each answered in its own encoding", async () => {
    const { app, runtime } = await testApp();
    const answers = [
      await send(app, '{"resourceMetrics":[]}', "application/json; charset=utf-8", {}, "/v1/metrics"),
      await send(app, Buffer.alloc(0), PROTOBUF, {}, "/v1/metrics"),
      await post(app, traces([span(1, { "http.method": "GET" }), span(2, { "openinference.span.kind": "CHAIN" })])),
      await post(app, logs([log(1, { "event.name": "gemini_cli.user_prompt" })])),
    ];
    expect(answers.map(({ statusCode, body }) => `${statusCode} ${body}`)).toEqual([
      "200 {}",
      "200 ",
      "200 {}",
      "200 {}",
    ]);
    expect(answers[1].headers["content-type"]).toBe(PROTOBUF);
    expect(await storedCalls(runtime)).toEqual([]);
  });

  test("a request in which nothing can be read is answered with a warning", async () => {
    const { app } = await testApp();
    const cases = [
      [await send(app, "{}"), "no spans or log records"],
      [await send(app, Buffer.alloc(0), PROTOBUF), "no spans or log records"],
      [await send(app, field(9, Buffer.from("other")), PROTOBUF, {}, "/v1/logs"), "no spans or log records"],
      [await send(app, '{"resourceMetrics":[{}]}'), "no spans or log records"],
      [await send(app, '{"resourceSpans":[{"scope_spans":[{"spans":[{}]}]}]}'), "no spans or log records"],
      [await post(app, traces([span(1, { "http.method": "GET" })])), "1 span, but no tool call or model call"],
      [await post(app, traces([span(1, { "gen_ai.operation.name": "run_tool" })])), "1 span, but no tool call"],
      [await post(app, logs([log(1, { "event.name": "tool_result" })])), "1 log record, but no tool call"],
    ];
    for (const [{ statusCode, body }, cause] of cases) {
      expect([statusCode, body]).toEqual([
        200,
        expect.stringContaining(`Nothing was stored: the request has ${cause}`),
      ]);
    }
    expect(cases[5][0].json().partialSuccess.rejectedSpans).toBe("0");
  });

  test("a bad span is refused alone, as a partial success", async () => {
    const { app, runtime } = await testApp();
    const timeless = { ...span(2, tool("timeless")), startTimeUnixNano: "0", endTimeUnixNano: null };
    const answer = await post(
      app,
      traces([span(1, tool("grep")), timeless, { ...span(3, tool("nameless")), spanId: "" }]),
    );
    expect(answer.json().partialSuccess).toEqual({
      rejectedSpans: "2",
      errorMessage: expect.stringMatching(/needs a traceId and a spanId.*year 2000/),
    });
    expect(await storedCalls(runtime)).toEqual([["grep", "unknown", ""]]);
  });

  test("what cannot be read, or is past a limit, is refused with its cause", async () => {
    const { app } = await testApp();
    let deep = Buffer.alloc(0);
    for (let level = 0; level < 60; level++) deep = field(5, field(1, deep));
    const emptySpans = (count) => field(1, field(2, Buffer.alloc(2 * count, Buffer.from([0x12, 0]))));
    const cases = [
      [["{}", "text/plain"], 415, "Content-Type must be"],
      [['{"resourceSpans": secret-text}'], 400, "not OTLP traces in JSON"],
      [["[]"], 400, "must be an OTLP export request"],
      [['{"data":[{"traceID":"secret"}]}'], 400, "neither resourceSpans nor resourceLogs"],
      [['{"resource_spans":[]}'], 400, "lowerCamelCase"],
      [
        ['{"resourceSpans":[{"scopeSpans":[{"spans":7}]}]}'],
        400,
        "resourceSpans[0].scopeSpans[0].spans: expected a list",
      ],
      [[Buffer.from([0x0a, 0x7f, 1]), PROTOBUF], 400, "not OTLP traces in protobuf"],
      [["{}", "application/json", { "content-encoding": "gzip" }], 400, "not valid gzip"],
      [["[".repeat(1_000_000)], 400, "nested more than 100"],
      [[field(1, field(1, field(1, field(2, deep)))), PROTOBUF], 400, "max depth"],
      [[`[${"{},".repeat(2_000_000)}{}]`], 413, "2,000,000 objects"],
      [[emptySpans(100_001), PROTOBUF], 413, "100,000 spans"],
      [[Buffer.alloc(8_000_002, Buffer.from([0x10, 0])), PROTOBUF], 413, "4,000,000 protobuf fields"],
      [[Buffer.alloc(33 * 2 ** 20), PROTOBUF], 413, "32 MiB"],
      [[gzipSync(Buffer.alloc(33 * 2 ** 20)), PROTOBUF, { "content-encoding": "gzip" }], 413, "32 MiB"],
    ];
    for (const [request, status, cause] of cases) {
      const { statusCode, body } = await send(app, ...request);
      expect([statusCode, body]).toEqual([status, expect.stringContaining(cause)]);
      expect(body).not.toContain("secret");
    }
  });

  test("a full queue, a store that is down and a bug of ours all ask for a resend", async () => {
    const { app, runtime } = await testApp();
    const write = vi.spyOn(runtime.intake, "write");
    const faults = [
      [new UnavailableError("full", 429), 503, "1"],
      [new UnavailableError("down", 503), 503, "5"],
      [new TypeError("bug"), 503, "5"],
    ];
    for (const [fault, status, seconds] of faults) {
      write.mockRejectedValueOnce(fault);
      const { statusCode, headers } = await post(app, call);
      expect([statusCode, `${headers["retry-after"]}`]).toEqual([status, seconds]);
    }
  });

  test("with tokens, a request needs one", async () => {
    const token = "0123456789abcdef0123456789abcdef";
    const { app } = await testApp({ settings: { tokens: { ingest: [token] } } });
    const refused = await send(app, "{}");
    expect([refused.statusCode, refused.body]).toEqual([401, expect.stringContaining("Bearer")]);
    expect((await send(app, "{}", "application/json", { authorization: `Bearer ${token}` })).statusCode).toBe(200);
  });

  test("a request with any one value spoiled, or any bytes at all, is taken or refused and never a fault of ours", async () => {
    const runtime = await testRuntime();
    vi.spyOn(runtime.intake, "write").mockResolvedValue([]);
    const survives = (encoding, body, signal = "traces") =>
      receiveOtlp(runtime, signal, encoding, { bytes: Buffer.from(body) }).then(
        () => true,
        (error) => error instanceof UserError || Promise.reject(error),
      );
    const sound = {
      ...traces([
        span(1, chat("m", { "gen_ai.input.messages": [{ role: "assistant", parts: [] }] })),
        span(2, tool("t"), { error: "e", exception: { "exception.type": "E" } }),
      ]),
      ...logs([log(1, { "event.name": "codex.tool_result", tool_name: "t", duration_ms: 1 })]),
    };
    const spoiled = fc.tuple(fc.nat(110), fc.jsonValue({ maxDepth: 2 })).map(([place, junk]) => {
      let seen = 0;
      return JSON.stringify(sound, (_, value) => (seen++ === place ? junk : value));
    });
    await fc.assert(
      fc.asyncProperty(spoiled, (body) => survives("json", body)),
      { seed: 5, numRuns: 1000 },
    );
    await fc.assert(
      fc.asyncProperty(fc.uint8Array(), (bytes) => survives("protobuf", field(1, field(2, field(2, bytes))))),
      { seed: 5, numRuns: 500 },
    );
  });
});

describe("durability", () => {
  test("a call is stored at once, and its totals move to its model when that comes", async () => {
    const { app, runtime } = await testApp();
    const totals = async () => {
      await runtime.store.rollups.refresh();
      return (await app.inject("/api/v1/tools?from=2026-01-01")).json().tools;
    };
    await post(app, call);
    expect(await totals()).toMatchObject([{ model: "unknown", calls: 1 }]);
    await post(app, itsModel);
    expect(await totals()).toMatchObject([{ model: "gpt", calls: 1 }]);
  });

  test("a correction that could not be stored is made again on the resend", async () => {
    const { app, runtime } = await testApp();
    await post(app, call);
    vi.spyOn(runtime.intake, "write").mockRejectedValueOnce(new UnavailableError("down", 503));
    expect((await post(app, itsModel)).statusCode).toBe(503);
    await post(app, itsModel);
    expect(await storedCalls(runtime)).toEqual([["grep", "gpt", ""]]);
  });

  test("a resend after a restart neither counts again nor undoes the model", async () => {
    const before = await testApp();
    await post(before.app, call);
    await post(before.app, itsModel);
    await before.runtime.close();
    const { app, runtime } = await testApp({ folder: before.runtime.folder, now: before.runtime.time.now + 120_000 });
    await post(app, call);
    expect(await storedCalls(runtime)).toEqual([["grep", "gpt", ""]]);
  });

  test("a call and its model that a restart parted are matched in the store", async () => {
    const before = await testApp();
    await post(
      before.app,
      traces([
        span(2, tool("grep"), { parent: 1, error: "timed out" }),
        span(3, tool("alone"), { trace: "ff".repeat(16) }),
      ]),
    );
    await before.runtime.send([
      {
        tool: "stated",
        status: "ok",
        sessionId: call.resourceSpans[0].scopeSpans[0].spans[0].traceId,
        time: "2026-03-02T10:00:01Z",
      },
    ]);
    await before.runtime.close();
    const { app, runtime } = await testApp({ folder: before.runtime.folder });
    await post(app, traces([span(1, chat("gpt"), { to: 90 }), span(4, chat("later"))]));
    for (const job of otlpJobs(runtime)) await job.run(runtime.clock());
    expect(await storedCalls(runtime)).toEqual([
      ["alone", "unknown", ""],
      ["grep", "gpt", "Timeout"],
      ["stated", "unknown", ""],
    ]);
  });
});
