import { Counter, type Registry } from "prom-client";
import type { Scope } from "../events/common.ts";
import { addByClass } from "../model/failure-counts.ts";
import { OTHER } from "../model/intake-warning.ts";
import { inTurns } from "../shared/in-turns.ts";
import type { CheckArrivals, ModelArrivals, ToolArrivals } from "../store/arrivals.ts";
import { DurationHistogram } from "./duration-histogram.ts";

type Labels = Record<string, string>;

const toolLabels = ({ service, environment, model, tool }: ToolArrivals): Labels => ({
  service,
  environment,
  model,
  tool,
});

/**
 * Prometheus takes a series' first sample as its starting point, and so would miss a tool's first failures. A new
 * series is therefore shown at zero for one scrape, and counted up after that.
 */
export class TrafficCounters {
  readonly #counters: Record<"toolCalls" | "modelCalls" | "tokens" | "cost" | "reasoning" | "lostTokens", Counter>;
  readonly #durations: DurationHistogram;
  readonly #maxSeries: number;
  readonly #series = new Set<string>();
  #waiting: (() => void)[] = [];
  #shown: (() => void)[] = [];

  constructor(registry: Registry, maxSeries: number) {
    const [registers, scope] = [[registry], ["service", "environment", "model"]];
    const counter = (name: string, help: string, ...labels: string[]): Counter =>
      new Counter({ name: `toolnines_${name}_total`, help, labelNames: [...scope, ...labels], registers });
    this.#counters = {
      toolCalls: counter(
        "tool_calls",
        "Tool calls by error class, which is ok for a success. A failure that was reported as ok has hidden=true.",
        "tool",
        "class",
        "hidden",
      ),
      modelCalls: counter("model_calls", "Model calls, by whether their cost is known", "price"),
      tokens: counter("model_tokens", "Tokens by billing type", "type"),
      cost: counter("model_cost_usd", "The cost of the model calls that have a price"),
      reasoning: counter("reasoning_checks", "Requests that owed reasoning: preserved, lost or unknown", "outcome"),
      lostTokens: counter("cache_lost_tokens", "Tokens that should have come from the prompt cache", "cause"),
    };
    this.#durations = new DurationHistogram(registry);
    this.#maxSeries = maxSeries;
  }

  /** Call it as each scrape begins. */
  advance(): void {
    for (const count of this.#shown) count();
    [this.#shown, this.#waiting] = [this.#waiting, []];
  }

  /** Those past the limit may be any number, so they are added up first, and in turns. */
  async addTools(rows: readonly ToolArrivals[]): Promise<void> {
    const shown: ToolArrivals[] = [];
    const names = { service: OTHER, environment: OTHER, model: OTHER, tool: OTHER };
    const other: ToolArrivals = { ...names, calls: {}, hiddenCalls: {}, durations: [] };
    for await (const row of inTurns(rows)) {
      if (this.#isShown(toolLabels(row), !row.calls[""])) {
        shown.push(row);
        continue;
      }
      other.calls = addByClass([other.calls, row.calls]);
      other.hiddenCalls = addByClass([other.hiddenCalls, row.hiddenCalls]);
      other.durations.push(...row.durations);
    }
    for (const row of [...shown, other]) {
      const labels = toolLabels(row);
      for (const [name, count] of Object.entries(row.calls)) {
        this.#add(this.#counters.toolCalls, { ...labels, class: name || "ok" }, count);
      }
      this.#addEach(this.#counters.toolCalls, { ...labels, hidden: "true" }, "class", row.hiddenCalls);
      if (row.durations.length > 0) this.#observe(labels, row.durations);
    }
  }

  addModels(rows: readonly ModelArrivals[]): void {
    for (const { calls, tokens, costUsd, ...row } of rows) {
      const labels = this.#bounded(row);
      this.#addEach(this.#counters.modelCalls, labels, "price", calls);
      this.#addEach(this.#counters.tokens, labels, "type", tokens);
      if (costUsd !== null) this.#add(this.#counters.cost, labels, costUsd);
    }
  }

  addChecks(rows: readonly CheckArrivals[]): void {
    for (const { reasoning, lostTokens, ...row } of rows) {
      const labels = this.#bounded(row);
      this.#addEach(this.#counters.reasoning, labels, "outcome", reasoning);
      this.#addEach(this.#counters.lostTokens, labels, "cause", lostTokens);
    }
  }

  #isShown(labels: Labels, onlyFails = false): boolean {
    const key = JSON.stringify(labels);
    // As with names at intake, invented tools get only half of the room.
    if (this.#series.size < this.#maxSeries / (onlyFails ? 2 : 1)) this.#series.add(key);
    return this.#series.has(key);
  }

  #bounded({ service, environment, model }: Scope & { model: string }): Labels {
    const labels = { service, environment, model };
    return this.#isShown(labels) ? labels : { service: OTHER, environment: OTHER, model: OTHER };
  }

  #add(counter: Counter, labels: Labels, amount: number): void {
    counter.inc(labels, 0);
    this.#waiting.push(() => counter.inc(labels, amount));
  }

  #addEach(counter: Counter, labels: Labels, label: string, amounts: Record<string, number>): void {
    for (const [value, amount] of Object.entries(amounts)) this.#add(counter, { ...labels, [label]: value }, amount);
  }

  /** A bucket's mean stands for each of its calls, which gives exact counts and an exact sum. */
  #observe(labels: Labels, durations: ToolArrivals["durations"]): void {
    const add = this.#durations.of(labels);
    this.#waiting.push(() => {
      for (const [calls, meanMs] of durations) add(calls, meanMs);
    });
  }
}
