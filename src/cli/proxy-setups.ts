import type { Setup, Step, Target } from "./connect-setups.ts";
import { DEFAULT_PROXY_PORT } from "./options.ts";

export interface ProxyTarget extends Target {
  port?: number | undefined;
}

/** One proxy serves one upstream, so each agent has a port of its own and all three can run at once. */
const PORTS = { "claude-code": DEFAULT_PROXY_PORT, codex: DEFAULT_PROXY_PORT + 1, gemini: DEFAULT_PROXY_PORT + 2 };

const COMMON_NOTES = [
  "Where HTTP_PROXY or HTTPS_PROXY is set, add 127.0.0.1 to NO_PROXY, or the requests may go there instead.",
  "While the proxy is stopped, the model cannot be reached. An outage of the service does no harm.",
];

function start(upstream: string, port: number, { url, needsToken }: Target, flags = ""): Step {
  const token = needsToken ? "TOOLNINES_TOKEN=INGEST_TOKEN " : "";
  const text = `${token}toolnines proxy --upstream ${upstream} --port ${port} --url "${url}"${flags}`;
  return { instruction: "Start the proxy, and keep it running:", text };
}

const countsTwice = (setting: string): string =>
  `With its telemetry sent here too, every call would count twice. If you set that up, remove ${setting}. ` +
  "For the same reason, do not import the transcripts of these sessions.";

function claudeCode({ port = PORTS["claude-code"], ...target }: ProxyTarget): Setup {
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" };
  return {
    steps: [
      start("https://api.anthropic.com", port, target),
      {
        instruction: "Add this to ~/.claude/settings.json, and start Claude Code again:",
        text: JSON.stringify({ env }, null, 2),
      },
    ],
    notes: [
      countsTwice("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT and OTEL_LOGS_EXPORTER from that file"),
      "If ANTHROPIC_BASE_URL names a gateway already, give the gateway as --upstream.",
      "The hint headers state how long each tool ran, and which requests are no step of the conversation.",
      "Claude Code takes any other base URL for a gateway, and may turn off features such as Remote Control.",
      ...COMMON_NOTES,
    ],
  };
}

function codex({ port = PORTS.codex, ...target }: ProxyTarget): Setup {
  return {
    steps: [
      start("https://api.openai.com/v1", port, target),
      {
        instruction: "Add this to the top of ~/.codex/config.toml, above any [section], and start Codex again:",
        text: `openai_base_url = "http://127.0.0.1:${port}"`,
      },
    ],
    notes: [
      countsTwice("[otel.exporter.otlp-http] from that file"),
      "If you log in with ChatGPT, the upstream is https://chatgpt.com/backend-api/codex.",
      "In code mode the proxy sees each script as one call of `exec`. Telemetry and transcripts show the calls inside it.",
      ...COMMON_NOTES,
    ],
  };
}

function gemini({ port = PORTS.gemini, ...target }: ProxyTarget): Setup {
  return {
    steps: [
      start("https://generativelanguage.googleapis.com", port, target),
      {
        instruction: "Set this where Gemini CLI runs:",
        text: `export GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:${port}`,
      },
    ],
    notes: [
      countsTwice("`telemetry` from ~/.gemini/settings.json"),
      "If you log in with Google, set CODE_ASSIST_ENDPOINT instead, and the upstream is https://cloudcode-pa.googleapis.com.",
      ...COMMON_NOTES,
    ],
  };
}

/** For a harness of the user's own, in any language. */
function anyHarness({ port = DEFAULT_PROXY_PORT, ...target }: ProxyTarget): Setup {
  const address = `http://127.0.0.1:${port}`;
  const variables = [
    `OPENAI_BASE_URL=${address}/v1`,
    `ANTHROPIC_BASE_URL=${address}`,
    `GOOGLE_GEMINI_BASE_URL=${address}`,
  ];
  return {
    steps: [
      start("https://api.openai.com", port, target, " --service my-agent"),
      {
        instruction: "Set the one for your provider where the harness runs, or give it to the client as its base URL:",
        text: variables.map((variable) => `export ${variable}`).join("\n"),
      },
    ],
    notes: [
      "For other providers the upstream is https://api.anthropic.com, https://generativelanguage.googleapis.com, or your gateway.",
      "A harness that also reports here by OpenTelemetry or the SDK has every call counted twice. Use one of them.",
      "The headers x-toolnines-session and x-toolnines-harness-version name the session and the release.",
      ...COMMON_NOTES,
    ],
  };
}

export const PROXY_SETUPS: Record<string, (target: ProxyTarget) => Setup> = {
  "claude-code": claudeCode,
  codex,
  gemini,
  proxy: anyHarness,
};
