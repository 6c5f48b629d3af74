import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { context, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPLogExporter as GrpcLogs } from "@opentelemetry/exporter-logs-otlp-grpc";
import { OTLPLogExporter as ProtobufLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as GrpcTraces } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { BatchSpanProcessor, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { tool as aiTool, generateText, simulateReadableStream, stepCountIs, streamText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { listenGrpc } from "../../src/server/grpc.ts";
import { UnavailableError } from "../../src/shared/errors.ts";
import { testApp, testRuntime } from "../support/runtime.ts";
import { chat, storedCalls, tool } from "./support.ts";

const host = "127.0.0.1";

async function listening(authorize = (_authorization) => true) {
  const { app, runtime } = await testApp({ now: Date.now() });
  const http = await app.listen({ host, port: 0 });
  const listener = await listenGrpc(runtime, { host, port: 0, authorize });
  onTestFinished(() => listener.close());
  return { runtime, http, grpc: `http://${host}:${listener.port}`, port: listener.port };
}

describe("OpenTelemetry's own exporters", () => {
  test.each([
    ["protobuf", ({ http }) => new ProtobufTraces({ url: `${http}/v1/traces` })],
    ["gzipped JSON", ({ http }) => new JsonTraces({ url: `${http}/v1/traces`, compression: "gzip" })],
    ["gzipped gRPC", ({ grpc: url }) => new GrpcTraces({ url, compression: "gzip" })],
  ])("spans arrive over %s", async (_, createExporter) => {
    const service = await listening();
    const provider = new NodeTracerProvider({
      resource: resourceFromAttributes({ "service.name": "coder" }),
      spanProcessors: [new BatchSpanProcessor(createExporter(service))],
    });
    const tracer = provider.getTracer("test");
    const request = tracer.startSpan("chat", {
      attributes: chat("gpt", { "gen_ai.usage.input_tokens": 1200, "gen_ai.usage.output_tokens": 0 }),
    });
    const inRequest = trace.setSpan(context.active(), request);
    tracer.startSpan("read", { attributes: tool("read") }, inRequest).end();
    const grep = tracer.startSpan("grep", { attributes: tool("grep") }, inRequest);
    grep.recordException(new Error("timed out after 30 s"));
    grep.setStatus({ code: SpanStatusCode.ERROR }).end();
    await provider.forceFlush();
    request.end();
    await provider.shutdown();

    expect(await storedCalls(service.runtime)).toEqual([
      ["grep", "gpt", "Timeout"],
      ["read", "gpt", ""],
    ]);
    const tokens = await service.runtime.store.db.tuples(
      "SELECT service, inputTokens, outputTokens FROM model_calls FINAL",
    );
    expect(tokens).toEqual([["coder", 1200, 0]]);
  });

  test.each([
    ["protobuf", ({ http }) => new ProtobufLogs({ url: `${http}/v1/logs` })],
    ["gRPC", ({ grpc: url }) => new GrpcLogs({ url })],
  ])("log events arrive over %s", async (_, createExporter) => {
    const service = await listening();
    const provider = new LoggerProvider({
      processors: [new BatchLogRecordProcessor({ exporter: createExporter(service) })],
    });
    const attributes = {
      "event.name": "tool_result",
      tool_name: "Bash",
      model: "sonnet",
      success: false,
      error_type: "ShellError",
    };
    provider.getLogger("test").emit({ body: "claude_code.tool_result", attributes });
    await provider.shutdown();
    expect(await storedCalls(service.runtime)).toEqual([["Bash", "sonnet", "UnexpectedEnvironment"]]);
  });
});

describe("gRPC", () => {
  test("each outcome has the status that tells an exporter whether to send again", async () => {
    const { runtime, port } = await listening((authorization) => authorization === "Bearer right");
    const client = new grpc.Client(`${host}:${port}`, grpc.credentials.createInsecure());
    onTestFinished(() => client.close());
    const asIs = (bytes) => bytes;
    const send = (bytes, token = "right", service = "trace.v1.TraceService") =>
      promisify(client.makeUnaryRequest)
        .call(
          client,
          `/opentelemetry.proto.collector.${service}/Export`,
          asIs,
          asIs,
          Buffer.from(bytes),
          grpc.Metadata.fromHttp2Headers({ authorization: `Bearer ${token}` }),
        )
        .then((response) => ({ code: grpc.status.OK, response }), asIs);

    expect((await send([], "right", "metrics.v1.MetricsService")).code).toBe(grpc.status.OK);
    for (const service of ["trace.v1.TraceService", "logs.v1.LogsService"]) {
      expect(`${(await send([0x0a, 0], "right", service)).response}`).toContain("Nothing was stored");
    }
    expect((await send([0x0a, 0x7f])).code).toBe(grpc.status.INVALID_ARGUMENT);
    expect((await send(Buffer.alloc(33 * 2 ** 20))).code).toBe(grpc.status.RESOURCE_EXHAUSTED);
    expect((await send([], "right", "other.v1.Service")).code).toBe(grpc.status.UNIMPLEMENTED);
    const write = vi.spyOn(runtime.intake, "write").mockRejectedValue(new UnavailableError("full", 429));
    expect((await send([], "wrong")).code).toBe(grpc.status.UNAUTHENTICATED);
    const full = await send([]);
    expect(full.code).toBe(grpc.status.UNAVAILABLE);
    expect(`${full.metadata.get("grpc-status-details-bin")}`).toContain("google.rpc.RetryInfo");
    expect(write).toHaveBeenCalledTimes(1);
  });

  test.each([
    ["deflate", 1],
    ["gzip", 2],
  ])("a message in %s is read, however much it shrank", async (_, algorithm) => {
    const { port } = await listening();
    const options = { "grpc.default_compression_algorithm": algorithm };
    const client = new grpc.Client(`${host}:${port}`, grpc.credentials.createInsecure(), options);
    onTestFinished(() => client.close());
    const asIs = (bytes) => bytes;
    const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
    const emptyResources = Buffer.alloc(400, Buffer.from([0x0a, 0]));
    const response = await promisify(client.makeUnaryRequest).call(client, path, asIs, asIs, emptyResources);
    expect(`${response}`).toContain("no spans or log records");
  });

  test("a port that is taken gets a warning and no listener", async () => {
    const runtime = await testRuntime();
    const other = createServer().listen(0, host);
    onTestFinished(() => void other.close());
    await once(other, "listening");
    const warn = vi.spyOn(runtime.log, "warn");
    expect(await listenGrpc(runtime, { host, port: other.address().port, authorize: () => true })).toBeUndefined();
    expect(warn.mock.calls[0][1]).toContain("--grpc-port");
  });
});

describe("the AI SDK's own telemetry", () => {
  const usage = { inputTokens: { total: 1000, cacheRead: 800 }, outputTokens: { total: 50 } };
  const tools = {
    read: aiTool({ inputSchema: z.object({ path: z.string() }), execute: async () => "text" }),
    search: aiTool({
      inputSchema: z.object({}),
      execute: async () => ({ isError: true, content: [{ text: "429 rate limit exceeded" }] }),
    }),
    crash: aiTool({ inputSchema: z.object({}), execute: async () => undefined.length }),
  };

  function scripted(modelId, calls) {
    const content = calls.map(([toolName, input], n) => ({
      type: "tool-call",
      toolCallId: `call_${n}`,
      toolName,
      input: JSON.stringify(input),
    }));
    const finishReason = { unified: calls.length > 0 ? "tool-calls" : "stop" };
    const chunks = [...content, { type: "finish", finishReason, usage }];
    return new MockLanguageModelV3({
      modelId,
      doGenerate: async () => ({ content, finishReason, usage, warnings: [] }),
      doStream: async () => ({
        stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
      }),
    });
  }

  test.each([
    ["generateText", generateText],
    ["streamText", (options) => streamText(options).consumeStream()],
  ])("%s shows every kind of failure under its step's model, sent a span at a time", async (_, run) => {
    const { runtime, http } = await listening();
    const exporter = new ProtobufTraces({ url: `${http}/v1/traces` });
    const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    provider.register();
    onTestFinished(() => void [trace.disable(), context.disable()]);
    const steps = [
      scripted("first", [
        ["read", { path: "a" }],
        ["read", { path: 7 }],
        ["fly", {}],
      ]),
      scripted("second", [
        ["search", {}],
        ["crash", {}],
      ]),
      scripted("third", []),
    ];
    await run({
      model: steps[0],
      prepareStep: ({ stepNumber }) => ({ model: steps[stepNumber] }),
      tools,
      prompt: "Go",
      stopWhen: stepCountIs(3),
      experimental_telemetry: { isEnabled: true, metadata: { sessionId: "s1" } },
    });
    await provider.forceFlush();
    await provider.shutdown();

    expect(await storedCalls(runtime)).toEqual([
      ["crash", "second", "Unknown"],
      ["fly", "first", "InvalidArguments"],
      ["read", "first", ""],
      ["read", "first", "InvalidArguments"],
      ["search", "second", "ProviderError"],
    ]);
    const totals =
      "SELECT sessionId, sum(inputTokens), sum(cachedInputTokens) FROM model_calls FINAL GROUP BY sessionId";
    expect(await runtime.store.db.tuples(totals)).toEqual([["s1", 3000, 2400]]);
  });
});
