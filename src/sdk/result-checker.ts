import type { ToolFailure } from "./events.ts";
import { judgeResult, type ReturnedCall } from "./results/judge-result.ts";
import type { ResultRules } from "./results/rules.ts";

/** What is held until the service first answers, in characters of results and in calls. */
const MAX_HELD = { size: 4 * 1024 * 1024, calls: 2000 };

/** Judges results by the harness's own rules and by the service's, which come with each of its answers. */
export class ResultChecker {
  readonly #own: ResultRules;
  #rules: ResultRules;
  /** Undefined once the service has answered. */
  #held: { call: ReturnedCall; correct(error: ToolFailure): void }[] | undefined = [];
  #heldSize = 0;

  constructor(own: ResultRules) {
    this.#own = own;
    this.#rules = own;
  }

  judge(call: ReturnedCall): ToolFailure | undefined {
    try {
      return judgeResult(call, this.#rules)?.error;
    } catch {
      // A getter of the result threw, which is no reason to lose the call.
      return undefined;
    }
  }

  get isHolding(): boolean {
    return this.#held !== undefined;
  }

  /** Keeps a call that passed before the service's shapes were known, to judge it again by those. */
  hold(call: ReturnedCall, size: number, correct: (error: ToolFailure) => void): void {
    if (!this.#held || this.#held.length >= MAX_HELD.calls || this.#heldSize + size > MAX_HELD.size) return;
    this.#held.push({ call, correct });
    this.#heldSize += size;
  }

  learn({ shapes, ignoreTools }: ResultRules): void {
    const [own, held] = [this.#own, this.#held ?? []];
    this.#held = undefined;
    this.#rules = {
      shapes: [own.shapes ?? [], shapes ?? []].flat(),
      ignoreTools: [own.ignoreTools ?? [], ignoreTools ?? []].flat(),
    };
    if (!shapes?.length) return;
    for (const { call, correct } of held) {
      const error = this.judge(call);
      if (error) correct(error);
    }
  }
}
