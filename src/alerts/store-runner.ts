import { type ScopedProblem, trackProblems } from "../detect/problem.ts";
import { ALL_TIME } from "../shared/time.ts";
import { listBusySteps } from "../store/traffic.ts";
import type { AlertDependencies } from "./dependencies.ts";
import type { AlertKind, ProblemQuery, StoreDetector } from "./kind.ts";
import { KINDS } from "./kinds/index.ts";
import { Reconciler } from "./reconciler.ts";
import { detectionSettingsOf, isTurnedOff } from "./settings.ts";

/** Each step costs some queries, so over a long history a detector is asked less often than live. */
const MAX_STEPS_IN_HISTORY = 400;

export type StoreKind = AlertKind & { detector: StoreDetector };
export const STORE_KINDS = KINDS.filter((kind): kind is StoreKind => !("step" in kind.detector));

const NO_PROBLEMS: ProblemQuery = { find: async () => [], span: async () => undefined };

/** Runs the detector of one kind that queries the store, and hands its problems to the reconciler. */
export class StoreRunner {
  readonly #dependencies: AlertDependencies;
  readonly #kind: StoreKind;
  readonly #query: ProblemQuery;
  readonly #reconciler: Reconciler;
  #open: ScopedProblem[] = [];

  constructor(dependencies: AlertDependencies, kind: StoreKind) {
    const settings = detectionSettingsOf(dependencies.config);
    const detector: StoreDetector = kind.detector;
    this.#dependencies = dependencies;
    this.#kind = kind;
    this.#query = isTurnedOff(kind, settings) ? NO_PROBLEMS : detector.start(dependencies, settings);
    this.#reconciler = new Reconciler(dependencies.store, settings, [kind]);
  }

  async evaluate(clockTime: number): Promise<void> {
    const now = Math.min(clockTime, await this.#dependencies.completeUpTo());
    if (now <= 0) return;
    const ended = await this.#advance(now);
    await this.#reconciler.reconcile({ problems: [...ended, ...this.#open], now });
  }

  /** Queries at each step that has events, and in the gaps up to `end` for as long as a problem is open. */
  async evaluateHistory(end: number): Promise<void> {
    const { everyMs, readsAhead } = this.#kind.detector;
    const span = this.#query.span ? await this.#query.span() : ALL_TIME;
    if (!span) return;
    const steps = await listBusySteps(this.#dependencies.store.db, span, everyMs);
    const stride = readsAhead ? 1 : Math.ceil(steps.length / MAX_STEPS_IN_HISTORY);
    const times = steps.filter((_, index) => (steps.length - 1 - index) % stride === 0);
    const ended: ScopedProblem[] = [];
    let now = 0;
    for (const [index, time] of times.entries()) {
      now = time;
      ended.push(...(await this.#advance(now)));
      const next = times[index + 1] ?? Math.min(end, span.to);
      for (let wait = 2 * stride * everyMs; time + wait < next && this.#open.length > 0; wait *= 2) {
        now = time + wait;
        ended.push(...(await this.#advance(now)));
      }
    }
    if (now > 0) await this.#reconciler.reconcile({ problems: [...ended, ...this.#open], now });
  }

  /** Gives the problems that have ended. */
  async #advance(now: number): Promise<ScopedProblem[]> {
    const { name, detector } = this.#kind;
    const found = await this.#query.find(now);
    const problems = trackProblems(this.#open, found, { kind: name, now, everyMs: detector.everyMs });
    this.#open = problems.filter(({ end }) => !end);
    return problems.filter(({ end }) => end);
  }
}
