import type { ContextSizes } from "../../../events/model-call.ts";

type Source = Exclude<keyof ContextSizes, "toolResults">;

/** How many characters of a conversation so far came from each source. */
export class ContextCounter {
  #sizes: Partial<Record<Source, number>> = {};
  readonly #toolResults = new Map<string, number>();

  add(source: Source, size: number): void {
    if (size > 0) this.#sizes[source] = (this.#sizes[source] ?? 0) + size;
  }

  addResult(tool: string, size: number): void {
    this.#toolResults.set(tool, (this.#toolResults.get(tool) ?? 0) + size);
  }

  /** A summary replaces the conversation. What stands before the conversation stays. */
  compact(): void {
    const { system, toolDefinitions } = this.#sizes;
    this.#sizes = { system, toolDefinitions };
    this.#toolResults.clear();
  }

  snapshot(): ContextSizes {
    return { ...this.#sizes, toolResults: Object.fromEntries(this.#toolResults) };
  }
}
