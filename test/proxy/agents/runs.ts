import type { Script } from "./model.ts";

export interface Run {
  /** What `toolnines connect` calls it. */
  source: string;
  /** The agent's program, inside its package, and the arguments. */
  command: string[];
  env: Record<string, string>;
  /** Files of its home, given the text that `connect` printed. Telemetry and update checks are off. */
  files(printed: string): Record<string, string>;
  script: Script;
  takesWebSockets?: boolean;
}

/** No event may hold it, though every request does. */
export const PROMPT = "Count the heliotropes in the greenhouse.";
const TASK = "Look into the far corner.";

const script = (command: string) => ({ tool: "exec", input: `text(await tools.exec_command({ cmd: "${command}" }))` });
const codex = (): Run => ({
  source: "codex",
  command: ["@openai/codex/bin/codex.js", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", PROMPT],
  env: { CODEX_API_KEY: "fake-key" },
  files: (printed) => ({
    ".codex/config.toml": `${printed}\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\napps = false\nplugins = false\n`,
  }),
  script: {
    main: [
      [script("echo fine")],
      [script("ls /missing")],
      [{ tool: "spawn_agent", namespace: "collaboration", input: { task_name: "look", message: TASK } }],
      [{ tool: "wait_agent", namespace: "collaboration", input: {} }],
    ],
    subagent: [[script("ls /missing-too")]],
  },
});

function chatGptLogin() {
  const claims = {
    exp: 2 ** 32,
    "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "a1" },
  };
  const token = [{ alg: "none" }, claims, "none"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const tokens = { id_token: token, access_token: token, refresh_token: "fake-key", account_id: "a1" };
  return JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date().toISOString() });
}

const shell = (command: string) => ({ tool: "run_shell_command", input: { command } });
const gemini = (selectedType: string, login: object, variable: string): Run => ({
  source: "gemini",
  command: ["@google/gemini-cli/bundle/gemini.js", "--yolo", "--prompt", PROMPT],
  env: { ...login, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" },
  files: (printed) => ({
    ".profile": printed.replace("GOOGLE_GEMINI_BASE_URL", variable),
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    }),
  }),
  script: {
    main: [
      [shell("echo fine"), { tool: "read_file", input: { file_path: "missing" } }],
      [shell("ls /missing")],
      [{ tool: "invoke_agent", input: { agent_name: "generalist", prompt: TASK } }],
    ],
    subagent: [
      [shell("ls /missing-too")],
      [{ tool: "complete_task", input: { result: { response: "Nothing there." } } }],
    ],
  },
});

const bash = (command: string) => ({ tool: "Bash", input: { command } });

export const RUNS: Record<string, Run> = {
  claude: {
    source: "claude-code",
    command: ["@anthropic-ai/claude-code/cli-wrapper.cjs", "--print", PROMPT, "--allowedTools", "Bash,Read,Agent"],
    env: { ANTHROPIC_API_KEY: "fake-key", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: (printed) => ({ ".claude/settings.json": printed }),
    script: {
      main: [
        [bash("echo fine"), { tool: "Read", input: { file_path: "/missing" } }],
        [bash("ls /missing"), { tool: "NoSuchTool", input: {} }],
        [{ tool: "Agent", input: { description: "Look", prompt: TASK, subagent_type: "general-purpose" } }],
      ],
      subagent: [[bash("ls /missing-too")]],
    },
  },
  codex: codex(),
  // Only with this login, and over HTTP, does Codex compress its requests.
  codexOverHttp: {
    ...codex(),
    env: {},
    files: (printed) => ({
      // Codex asks there about the account, and waits 5 s each time for a host that cannot be reached.
      ...codex().files(`${printed}\n${printed.replace("openai_", "chatgpt_")}`),
      ".codex/auth.json": chatGptLogin(),
    }),
    takesWebSockets: false,
  },
  gemini: gemini("gemini-api-key", { GEMINI_API_KEY: "fake-key" }, "GOOGLE_GEMINI_BASE_URL"),
  geminiWithLogin: gemini(
    "oauth-personal",
    { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "fake-key" },
    "CODE_ASSIST_ENDPOINT",
  ),
};
