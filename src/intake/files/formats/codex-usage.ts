import type { ModelCall, Usage } from "../../../events/model-call.ts";
import { portableId } from "../../../model/imported-id.ts";
import { asCount } from "../../../sdk/exchange/json.ts";
import { stableId } from "../../../shared/digest.ts";
import { asText, isObject, type JsonObject } from "../../json/values.ts";
import { type FormatContext, unknownShape } from "../format.ts";
import type { CodexSession } from "./codex-session.ts";

type Counts = Required<Omit<Usage, "cacheWrite1hTokens">>;

/**
 * A Codex transcript's model calls. Each `token_count` has the last request's usage and a running total. The total is
 * not to be trusted, since it can restart, or alternate between two counters, but it tells a request from a repeat.
 */
export class CodexUsage {
  readonly #file: FormatContext;
  readonly #session: CodexSession;
  /** For each total so far, the requests that were reported with it. */
  readonly #seen = new Map<string, string[]>();
  /** The `token_usage_record`s that no `token_count` has matched yet. That of a compaction never is. */
  #unmatched: (ModelCall & { usage: Counts })[] = [];
  #totals: Counts | undefined;
  #hasUsage = false;

  constructor(file: FormatContext, session: CodexSession) {
    this.#file = file;
    this.#session = session;
  }

  /** Whether the file has given any request's usage. */
  get hasUsage(): boolean {
    return this.#hasUsage;
  }

  takeRecord({ usage, response_id: responseId, model }: JsonObject): void {
    const counts = this.#read(usage);
    if (!counts || isEmpty(counts)) return;
    this.#hasUsage = true;
    const common = this.#session.common();
    const id = portableId(stableId(asText(responseId) ?? "", this.#session.turn, keyOf(counts)));
    this.#unmatched.push({ type: "model_call", id, ...common, model: asText(model) ?? common.model, usage: counts });
  }

  /** Undefined when the count is of no new request. One that a fork copied from a file that was read is "copy". */
  takeCount(info: JsonObject, hasAnswered: boolean): ModelCall | "copy" | undefined {
    const [before, stated, last] = [
      this.#totals,
      this.#read(info.total_token_usage),
      this.#read(info.last_token_usage),
    ];
    this.#totals = stated ?? before;
    const usage = last ?? (before && stated && growth(before, stated)) ?? stated;
    if (!usage || isEmpty(usage)) return undefined;
    this.#hasUsage = true;
    const totals = stated ?? usage;
    const requests = this.#seen.get(keyOf(totals)) ?? [];
    if (requests.includes(keyOf(usage)) || (!last && requests.length > 0)) return undefined;
    this.#seen.set(keyOf(totals), [...requests, keyOf(usage)]);
    const match = this.#unmatched.findIndex((record) => keyOf(record.usage) === keyOf(usage));
    if (match >= 0) this.#unmatched.splice(match, 1);
    // A fork that holds no copy of its parent's history may still open with its parent's last count.
    else if (!before && !hasAnswered && this.#session.isFork && !this.#session.isCopy) return undefined;
    if (this.#session.wasInParent(keyOf(totals), keyOf(usage))) return "copy";
    const beyondFirst = requests.length > 0 ? [keyOf(usage)] : [];
    const id = portableId(stableId(this.#session.turn, totals.inputTokens, totals.outputTokens, ...beyondFirst));
    return { type: "model_call", id, ...this.#session.common(), usage };
  }

  /** The requests of the turn that the counts left out. */
  endTurn(): ModelCall[] {
    return this.#unmatched.splice(0);
  }

  #read(usage: unknown): Counts | undefined {
    if (!isObject(usage)) return undefined;
    if (asCount(usage.input_tokens) === undefined || asCount(usage.output_tokens) === undefined) {
      this.#file.warn(unknownShape("a token count", "tokens and costs"));
    }
    const count = (key: string): number => asCount(usage[key]) ?? 0;
    return {
      inputTokens: count("input_tokens"),
      cachedInputTokens: count("cached_input_tokens"),
      cacheWriteTokens: count("cache_write_input_tokens"),
      outputTokens: count("output_tokens"),
      reasoningTokens: count("reasoning_output_tokens"),
    };
  }
}

const isEmpty = (counts: Counts): boolean => counts.inputTokens + counts.outputTokens === 0;
const keyOf = (counts: Counts): string => `${counts.inputTokens} ${counts.outputTokens}`;

/** Nothing if a total has shrunk, which means that the count started again. */
function growth(before: Counts, after: Counts): Counts | undefined {
  const grown = { ...after };
  for (const key of Object.keys(grown) as (keyof Counts)[]) grown[key] -= before[key];
  return Object.values(grown).every((count) => count >= 0) ? grown : undefined;
}
