import type { Event } from "../events/event.ts";
import { assignVariant } from "../sdk/assign-variant.ts";
import { HOUR_MS, iso, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import { Random } from "./random.ts";

export interface InsightTrafficOptions extends TimeRange {
  seed: number;
  service?: string;
  environment?: string;
  /** A session makes about 30 events. The verdicts settle after some 2,000 sessions. */
  sessionsPerHour?: number;
}

const MODELS = ["claude-sonnet-4-5", "gpt-5.4"] as const;
/** Each tool with the size of its definition, and how often it is called. */
const TOOLS = [
  { tool: "read_file", size: 1400, share: 30, resultSize: 6000 },
  { tool: "shell", size: 3800, share: 26, resultSize: 1500 },
  { tool: "edit_file", size: 2100, share: 16, resultSize: 300 },
  { tool: "apply_patch", size: 2600, share: 12, resultSize: 200 },
  { tool: "grep", size: 1700, share: 14, resultSize: 2200 },
  { tool: "browser", size: 9200, share: 0.6, resultSize: 8000 },
  { tool: "create_ticket", size: 5400, share: 0.2, resultSize: 200 },
] as const;
const TOOLS_OFFERED = Object.fromEntries(TOOLS.map(({ tool, size }) => [tool, size]));
const TOOL_DEFINITIONS = TOOLS.reduce((sum, { size }) => sum + size, 0);
const COMMANDS = ["npm test", "npm test", "git status", "npm run lint", "cat src/app.ts", "rg -n handler src"];
const KEEP_SECONDS = [3600, 86_400, 604_800];
const EVAL_TASKS = 120;

/**
 * Simulated sessions that carry what the insights need, in time order. `short-prompt` saves tokens at no loss,
 * `plan-first` gets more code kept at some cost, and `eager-search` changes nothing.
 */
export function* insightTraffic(options: InsightTrafficOptions): Generator<Event> {
  const { from, to, sessionsPerHour = 16 } = options;
  const events = evalResults(options);
  const spacing = HOUR_MS / sessionsPerHour;
  for (let index = Math.ceil(from / spacing); index * spacing < to; index++) {
    events.push(...new SimulatedSession(options, index, index * spacing).run());
  }
  const end = iso(to);
  const timeOf = ({ time = "" }: Event): string => time;
  yield* events
    .filter((event) => timeOf(event) < end)
    .sort((a, b) => Number(timeOf(a) > timeOf(b)) || -Number(timeOf(a) < timeOf(b)));
}

class SimulatedSession {
  readonly #events: Event[] = [];
  readonly #random: Random;
  readonly #common;
  readonly #context;
  #model: string;
  #time: number;
  #cached = 0;
  #lastFailed = false;

  constructor({ seed, service, environment }: InsightTrafficOptions, index: number, start: number) {
    const sessionId = `insight-${seed}-${index}`;
    const variantIn = (experiment: string): string => assignVariant(experiment, sessionId);
    const experiments = Object.fromEntries(
      ["short-prompt", "plan-first", "eager-search"].map((name) => [name, variantIn(name)]),
    );
    const system = experiments["short-prompt"] === "treatment" ? 9000 : 34_000;
    this.#random = new Random(sessionId);
    this.#common = { sessionId, service, environment, experiments };
    this.#context = {
      system,
      skills: 2400,
      user: 0,
      assistant: 0,
      reasoning: 0,
      toolResults: new Map<string, number>(),
    };
    this.#model = this.#random.pick(MODELS);
    this.#time = start;
  }

  run(): Event[] {
    const random = this.#random;
    const quality = this.#common.experiments["plan-first"] === "treatment" ? 0.9 : 0.82;
    this.#events.push({ type: "user_message", ...this.#stamp(0), size: 400, opening: true });
    for (let turn = 1 + random.poisson(0.8); turn > 0; turn--) {
      this.#context.user += 400;
      for (let step = random.uniform() < 0.08 ? 0 : 2 + random.poisson(3); step > 0; step--) this.#callTool();
      this.#request([]);
      const satisfaction = Math.min(1, quality + 0.04 * random.normal());
      this.#events.push({ type: "user_message", ...this.#stamp(MINUTE_MS), size: 400, satisfaction });
      if (random.uniform() < 0.05) this.#switchModel();
    }
    this.#changeCode(quality);
    return this.#events;
  }

  #stamp(afterMs: number) {
    this.#time += Math.round(afterMs);
    return { ...this.#common, id: `e${this.#events.length}`, time: iso(this.#time), model: this.#model };
  }

  #switchModel(): void {
    this.#model = this.#model === MODELS[0] ? MODELS[1] : MODELS[0];
    this.#cached = 0;
  }

  #request(toolsCalled: string[]): void {
    const { toolResults, ...sizes } = this.#context;
    const characters = [TOOL_DEFINITIONS, ...Object.values(sizes), ...toolResults.values()];
    const inputTokens = Math.round(characters.reduce((sum, size) => sum + size) / 4);
    const planning = this.#common.experiments["plan-first"] === "treatment" ? 1.4 : 1;
    const reasoningTokens = Math.round(150 * planning * this.#random.logNormal(0.6));
    const durationMs = Math.round(1500 + 12 * reasoningTokens);
    this.#events.push({
      type: "model_call",
      ...this.#stamp(durationMs),
      durationMs,
      usage: { inputTokens, cachedInputTokens: this.#cached, outputTokens: reasoningTokens + 120, reasoningTokens },
      context: { ...sizes, toolDefinitions: TOOL_DEFINITIONS, toolResults: Object.fromEntries(toolResults) },
      toolsOffered: TOOLS_OFFERED,
      toolsCalled,
    });
    this.#cached = inputTokens;
    this.#context.assistant += 480;
    this.#context.reasoning += 4 * reasoningTokens;
  }

  #callTool(): void {
    const random = this.#random;
    const { tool, ...usual } = random.pick(TOOLS, ({ share }) => share);
    this.#request([tool]);
    // Each model does worse with the edit format that the other was trained on.
    const isForeignEdit = tool === (this.#model === MODELS[0] ? "apply_patch" : "edit_file");
    const failed = random.uniform() < (isForeignEdit ? 0.045 : 0.005) * (this.#lastFailed ? 3 : 1);
    const resultSize = failed ? 240 : Math.round(usual.resultSize * random.logNormal(0.7));
    const message = isForeignEdit ? "The text to replace was not found" : "The path is a directory";
    this.#events.push({
      type: "tool_call",
      ...this.#stamp(SECOND_MS),
      tool,
      durationMs: Math.round((tool === "shell" ? 1400 : 60) * random.logNormal(0.6)),
      resultSize,
      arguments: tool === "shell" ? { command: random.pick(COMMANDS) } : { path: "src/app.ts" },
      ...(failed ? { status: "error", error: { class: "InvalidArguments", message } } : { status: "ok" }),
    });
    this.#lastFailed = failed;
    this.#context.toolResults.set(tool, (this.#context.toolResults.get(tool) ?? 0) + resultSize);
  }

  #changeCode(quality: number): void {
    const lines = 8 + this.#random.poisson(16);
    const change = this.#stamp(SECOND_MS);
    const written = Array.from({ length: lines }, (_, line) => ({ digest: `${line}`.padStart(12, "0") }));
    const files = [{ name: "000000000000", lines: written }];
    this.#events.push({ type: "code_change", ...change, repository: "shop", saltId: "00000000", files });
    let kept = lines;
    for (const afterSeconds of KEEP_SECONDS) {
      kept = Math.floor(kept * (1 - (1 - quality) / 2) + this.#random.uniform());
      const check = { ...change, id: `${change.id}:${afterSeconds}`, time: iso(this.#time + afterSeconds * SECOND_MS) };
      this.#events.push({ type: "code_check", ...check, changeId: change.id, afterSeconds, lines, kept });
    }
  }
}

/** One offline run of each variant, before the online test. */
function evalResults({ from, seed, service }: InsightTrafficOptions): Event[] {
  const lifts = { "short-prompt": 0, "plan-first": 0.12 };
  return Object.entries(lifts).flatMap(([experiment, lift]) =>
    Array.from({ length: EVAL_TASKS }, (_, task) => task).flatMap((task) =>
      ["control", "treatment"].map((variant): Event => {
        const difficulty =
          new Random(seed, task).uniform() + 0.06 * new Random(seed, task, experiment, variant).normal();
        return {
          type: "eval_result",
          id: `${experiment}-${variant}-${task}`,
          sessionId: `insight-${seed}-evals`,
          time: iso(from),
          service,
          environment: "evals",
          model: MODELS[0],
          experiments: { [experiment]: variant },
          suite: "repository-tasks",
          task: `task-${task}`,
          passed: difficulty < 0.62 + (variant === "treatment" ? lift : 0),
        };
      }),
    ),
  );
}
