import type { ToolError } from "../events/tool-call.ts";

export interface SimulatedError extends ToolError {
  /** The usual share of calls that fail this way. */
  rate: number;
}

export interface SimulatedTool {
  name: string;
  share: number;
  medianMs: number;
  /** `{n}` in a message or an argument becomes a number that differs from call to call. */
  errors: readonly SimulatedError[];
  arguments?: Record<string, string>;
}

/** Something that goes wrong with the calls that match all of its conditions. */
export interface Incident {
  from: number;
  to?: number;
  tool?: string;
  model?: string;
  harnessVersion?: string;
  labels?: Record<string, string>;
  experiments?: Record<string, string>;
  /** Failures on top of the usual ones. */
  error?: SimulatedError;
  /** How many times as long the calls take. */
  slowdown?: number;
  /** The calls are not made at all. */
  silent?: boolean;
}

export interface Release {
  time: number;
  harnessVersion: string;
  /** How long until every new session has it. */
  rolloutMs?: number;
  /** For a canary: the share of new sessions at which its rollout stops. */
  share?: number;
}

export interface Fleet {
  seed: number;
  service?: string;
  environment?: string;
  /** On average over a week. A session makes about 20 calls. */
  sessionsPerMinute: number;
  tools: readonly SimulatedTool[];
  models: readonly { name: string; share: number; from?: number }[];
  /** For each label or experiment, the share of sessions with each value. */
  labels: Record<string, Record<string, number>>;
  experiments: Record<string, Record<string, number>>;
  /** In time order. Each is also sent as a deploy event. */
  releases: readonly Release[];
  incidents: readonly Incident[];
  /** Standard deviations of log error rates: from model to model, from hour to hour and from session to session. */
  spread: { models: number; hours: number; sessions: number };
  /** The share of sessions that end up repeating one failing call. */
  stuckShare: number;
}

const invalid = (rate: number, message: string): SimulatedError => ({ rate, class: "InvalidArguments", message });
const environment = (rate: number, message: string): SimulatedError => ({
  rate,
  class: "UnexpectedEnvironment",
  message,
});
const timeout = (rate: number): SimulatedError => ({ rate, class: "Timeout", message: "No answer within 30000 ms" });
const aborted = (rate: number): SimulatedError => ({ rate, class: "UserAborted", message: "Cancelled by the user" });
const provider = (rate: number): SimulatedError => ({
  rate,
  class: "ProviderError",
  message: "HTTP 503 from upstream",
});
const bug = (rate: number, type: string, message: string, frame: string): SimulatedError => ({
  rate,
  type,
  message,
  stack: `${type}: ${message}\n    at ${frame}\n    at runTool (src/agent/loop.ts:212:24)`,
});

const PATH = { path: "src/module-{n}.ts" };
const NO_FILE = "ENOENT: no such file or directory, open 'src/module-{n}.ts'";

const TOOLS: readonly SimulatedTool[] = [
  {
    name: "read_file",
    share: 30,
    medianMs: 12,
    arguments: PATH,
    errors: [environment(0.015, NO_FILE), invalid(0.004, "offset {n} is past the end of the file")],
  },
  {
    name: "shell",
    share: 22,
    medianMs: 1400,
    arguments: { command: "npm test -- suite-{n}" },
    errors: [
      environment(0.06, "Command failed with exit code 1"),
      timeout(0.008),
      aborted(0.008),
      bug(0.0004, "Error", "pty was already disposed", "writeInput (src/tools/shell.ts:141:11)"),
    ],
  },
  {
    name: "edit_file",
    share: 18,
    medianMs: 45,
    arguments: { ...PATH, oldText: "const limit = {n};", newText: "const limit = readLimit();" },
    errors: [invalid(0.03, "The text to replace was not found in src/module-{n}.ts"), aborted(0.005)],
  },
  {
    name: "grep",
    share: 15,
    medianMs: 160,
    arguments: { pattern: "handler{n}" },
    errors: [timeout(0.006), invalid(0.008, "regex parse error: unclosed group")],
  },
  {
    name: "write_file",
    share: 6,
    medianMs: 20,
    arguments: PATH,
    errors: [environment(0.005, NO_FILE), aborted(0.006)],
  },
  {
    name: "codebase_search",
    share: 5,
    medianMs: 650,
    arguments: { query: "where is order {n} priced" },
    errors: [
      provider(0.006),
      timeout(0.004),
      bug(0.0015, "RangeError", "Invalid array length", "mergeRanges (src/tools/search.ts:57:19)"),
    ],
  },
  {
    name: "web_fetch",
    share: 4,
    medianMs: 900,
    arguments: { url: "https://docs.example.com/page/{n}" },
    errors: [environment(0.04, "HTTP 404 Not Found"), provider(0.012), timeout(0.012)],
  },
];

/** A healthy fleet of coding agents, with whatever is given laid over it. */
export function createFleet(changes: Partial<Fleet> = {}): Fleet {
  return {
    seed: 1,
    sessionsPerMinute: 3,
    tools: TOOLS,
    models: [
      { name: "claude-sonnet-4-5", share: 5 },
      { name: "gpt-5", share: 3 },
      { name: "gemini-2.5-pro", share: 2 },
    ],
    labels: { os: { macos: 5, linux: 3, windows: 2 } },
    experiments: {},
    releases: [{ time: 0, harnessVersion: "1.4.1" }],
    incidents: [],
    spread: { models: 0.4, hours: 0.15, sessions: 0.7 },
    stuckShare: 0.001,
    ...changes,
  };
}
