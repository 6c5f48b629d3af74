export interface Target {
  /** Without a slash at the end. */
  url: string;
  needsToken: boolean;
}

export interface Step {
  instruction: string;
  /** To be pasted as it is. */
  text: string;
}

export interface Setup {
  steps: Step[];
  notes: string[];
}

const BEARER = "Bearer INGEST_TOKEN";

const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join("\n");
const json = (value: object): string => JSON.stringify(value, null, 2);

function claudeCode({ url, needsToken }: Target): Setup {
  // The variables for logs alone leave any exporter of metrics or traces as it is.
  const env = {
    CLAUDE_CODE_ENABLE_TELEMETRY: "1",
    OTEL_LOGS_EXPORTER: "otlp",
    OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${url}/v1/logs`,
    ...(needsToken && { OTEL_EXPORTER_OTLP_LOGS_HEADERS: `Authorization=${BEARER}` }),
    OTEL_LOG_TOOL_DETAILS: "1",
  };
  return {
    steps: [{ instruction: "Add this to ~/.claude/settings.json, and start Claude Code again:", text: json({ env }) }],
    notes: [
      "This replaces any logs endpoint that is set already. To keep both, send the logs to a collector that has two exporters.",
      "Headers in OTEL_EXPORTER_OTLP_HEADERS go with the logs too. Move another backend's to the variable for metrics or traces.",
      "OTEL_LOG_TOOL_DETAILS sends arguments and error text. Without it many failures cannot be classed.",
      "Claude Code sends nothing for invalid arguments or unknown tools. Its transcripts have those.",
    ],
  };
}

function codex({ url, needsToken }: Target): Setup {
  const text = lines(
    "[otel.exporter.otlp-http]",
    `endpoint = "${url}/v1/logs"`,
    'protocol = "binary"',
    needsToken && `headers = { Authorization = "${BEARER}" }`,
  );
  return {
    steps: [{ instruction: "Add this to the end of ~/.codex/config.toml, and start Codex again:", text }],
    notes: ['Its calls appear under the environment "dev", unless you set `environment` under [otel].'],
  };
}

function gemini({ url, needsToken }: Target): Setup {
  const telemetry = { enabled: true, target: "local", otlpProtocol: "http", otlpEndpoint: url, logPrompts: false };
  // Other programs in the same shell may send to other backends, so the token is not exported.
  const header = `OTEL_EXPORTER_OTLP_HEADERS="Authorization=${BEARER}" gemini`;
  return {
    steps: [
      { instruction: "Add this to ~/.gemini/settings.json, and start Gemini CLI again:", text: json({ telemetry }) },
      ...(needsToken ? [{ instruction: "Start it with the token:", text: header }] : []),
    ],
    notes: [
      "Set logPrompts to true to see the arguments of failed calls. Prompts are then sent too, and dropped on arrival.",
      "Gemini CLI has one endpoint for all its telemetry, so this replaces any that is set already.",
      "Gemini CLI reports a shell command that exits with an error as a success.",
    ],
  };
}

function aiSdk({ url, needsToken }: Target): Setup {
  const packages = ["sdk-trace-node", "exporter-trace-otlp-proto", "resources"].map((name) => `@opentelemetry/${name}`);
  const startUp = lines(
    'import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";',
    'import { resourceFromAttributes } from "@opentelemetry/resources";',
    'import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";',
    "",
    "const exporter = new OTLPTraceExporter({",
    `  url: "${url}/v1/traces",`,
    needsToken && `  headers: { authorization: "${BEARER}" },`,
    "});",
    "const provider = new NodeTracerProvider({",
    '  resource: resourceFromAttributes({ "service.name": "my-agent", "service.version": "1.0.0" }),',
    "  spanProcessors: [new BatchSpanProcessor(exporter)],",
    "});",
    "provider.register();",
    'process.once("beforeExit", () => provider.shutdown().catch(console.error));',
  );
  const version7 = lines(
    'import { OpenTelemetry } from "@ai-sdk/otel";',
    'import { registerTelemetry } from "ai";',
    "",
    "registerTelemetry(",
    "  new OpenTelemetry({",
    '    enrichSpan: ({ runtimeContext }) => ({ "gen_ai.conversation.id": runtimeContext?.sessionId }),',
    "  }),",
    ");",
    "",
    "// In each call of generateText or streamText:",
    "//   runtimeContext: { sessionId },",
    "//   telemetry: { includeRuntimeContext: { sessionId: true } },",
  );
  return {
    steps: [
      { instruction: "Install the exporter:", text: `npm install ${packages.join(" ")}` },
      { instruction: "Run this once, before the first model call:", text: startUp },
      {
        instruction: "With AI SDK 5 or 6, add this to each call of generateText or streamText:",
        text: "experimental_telemetry: { isEnabled: true, metadata: { sessionId } },",
      },
      { instruction: "With AI SDK 7, install @ai-sdk/otel and add this instead:", text: version7 },
    ],
    notes: ["Leave recordInputs and recordOutputs on: invalid arguments and unknown tools show only in the prompts."],
  };
}

function otel({ url, needsToken }: Target): Setup {
  const shell = lines(
    "export OTEL_SERVICE_NAME=my-agent",
    "export OTEL_RESOURCE_ATTRIBUTES=service.version=1.0.0,deployment.environment.name=production",
    "export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
    `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="${url}/v1/traces"`,
    needsToken && `export OTEL_EXPORTER_OTLP_TRACES_HEADERS="Authorization=${encodeURIComponent(BEARER)}"`,
  );
  const collector = lines(
    "exporters:",
    "  otlphttp/toolnines:",
    `    endpoint: "${url}"`,
    needsToken && `    headers: { Authorization: "${BEARER}" }`,
  );
  return {
    steps: [
      { instruction: "Set these where the harness runs:", text: shell },
      { instruction: "Or add this exporter to your collector, and to its traces and logs pipelines:", text: collector },
    ],
    notes: [
      "Spans may follow the GenAI, MCP, OpenInference, OpenLLMetry or LangSmith conventions. Do not sample them.",
      "The variables replace any traces endpoint that is set already. To keep both, use the collector.",
    ],
  };
}

export const SETUPS = { "claude-code": claudeCode, codex, gemini, "ai-sdk": aiSdk, otel };
export type Source = keyof typeof SETUPS;
