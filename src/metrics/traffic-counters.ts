import { Counter, Histogram, type Registry } from "prom-client";
import type { Scope } from "../events/common.ts";
import { OTHER } from "../model/intake-warning.ts";
import { SECOND_MS } from "../shared/time.ts";
import type { CheckArrivals, ModelArrivals, ToolArrivals } from "../store/arrivals.ts";

/** From a file read to a build. */
export const DURATION_BUCKETS_MS = [10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000];

type Labels = Record<string, string>;

/**
 * Prometheus takes a series' first sample as its starting point, and so would miss a tool's first failures. A new
 * series is therefore shown at zero for one scrape, and counted up after that.
 */
export class TrafficCounters {
  readonly #counters: Record<"toolCalls" | "modelCalls" | "tokens" | "cost" | "reasoning" | "lostTokens", Counter>;
  readonly #durations: Histogram;
  readonly #maxSeries: number;
  readonly #series = new Set<string>();
  readonly #timed = new Set<string>();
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
    this.#durations = new Histogram({
      name: "toolnines_tool_duration_seconds",
      help: "How long tool calls took, of those that said",
      labelNames: [...scope, "tool"],
      buckets: DURATION_BUCKETS_MS.map((edge) => edge / SECOND_MS),
      registers,
    });
    this.#maxSeries = maxSeries;
  }

  /** Call it as each scrape begins. */
  advance(): void {
    for (const count of this.#shown) count();
    [this.#shown, this.#waiting] = [this.#waiting, []];
  }

  addTools(rows: readonly ToolArrivals[]): void {
    for (const { calls, hiddenCalls, durations, tool, ...row } of rows) {
      const labels = this.#bounded(row, { tool }, !calls[""]);
      for (const [name, count] of Object.entries(calls)) {
        this.#add(this.#counters.toolCalls, { ...labels, class: name || "ok" }, count);
      }
      this.#addEach(this.#counters.toolCalls, { ...labels, hidden: "true" }, "class", hiddenCalls);
      if (durations.length > 0) this.#observe(labels, durations);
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

  #bounded({ service, environment, model }: Scope & { model: string }, more: Labels = {}, onlyFails = false): Labels {
    const labels = { service, environment, model, ...more };
    const key = JSON.stringify(labels);
    // As with names at intake, invented tools get only half of the room.
    if (this.#series.size < this.#maxSeries / (onlyFails ? 2 : 1)) this.#series.add(key);
    if (this.#series.has(key)) return labels;
    return Object.fromEntries(Object.keys(labels).map((name) => [name, OTHER]));
  }

  #add(counter: Counter, labels: Labels, amount: number): void {
    counter.inc(labels, 0);
    this.#waiting.push(() => counter.inc(labels, amount));
  }

  #addEach(counter: Counter, labels: Labels, label: string, amounts: Record<string, number>): void {
    for (const [value, amount] of Object.entries(amounts)) this.#add(counter, { ...labels, [label]: value }, amount);
  }

  /** Observing a bucket's mean once for each of its calls gives exact counts and an exact sum. */
  #observe(labels: Labels, durations: ToolArrivals["durations"]): void {
    const key = JSON.stringify(labels);
    if (!this.#timed.has(key)) this.#durations.zero(labels);
    this.#timed.add(key);
    this.#waiting.push(() => {
      const series = this.#durations.labels(labels);
      for (const [calls, meanMs] of durations) for (let n = 0; n < calls; n++) series.observe(meanMs / SECOND_MS);
    });
  }
}
