import { SECOND_MS } from "./time.ts";

export interface Check {
  name: string;
  /** Shown to anyone who asks, so it holds no data and no error's text. The log has the cause. */
  problem: string;
  /** Whether this process then cannot take events or answer queries, so that it should get no traffic. */
  stopsWork: boolean;
  /** Throwing, or taking too long, counts as false. */
  passes(): Outcome | Promise<Outcome>;
}

/** An object is a failure other than the check's usual one. */
type Outcome = boolean | Pick<Check, "problem" | "stopsWork">;

export type CheckResult = Omit<Check, "passes"> & { ok: boolean };

const CHECK_TIMEOUT_MS = 3 * SECOND_MS;

/** What a process knows of its own trouble. /readyz, /metrics and the heartbeat all read it. */
export class Health {
  readonly #checks = new Map<string, Check>();
  #running: Promise<CheckResult[]> | undefined;

  /** Gives a function that takes the checks away again. */
  add(...checks: readonly Check[]): () => void {
    for (const check of checks) this.#checks.set(check.name, check);
    return () => {
      for (const { name } of checks) this.#checks.delete(name);
    };
  }

  /** Callers share a run that is under way, so that a flood of probes is not a flood of queries. */
  results(): Promise<CheckResult[]> {
    this.#running ??= Promise.all([...this.#checks.values()].map(run)).finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }
}

async function run({ passes, ...check }: Check): Promise<CheckResult> {
  let timer: NodeJS.Timeout | undefined;
  const tooSlow = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, CHECK_TIMEOUT_MS, false);
  });
  const outcome = await Promise.race([(async () => passes())().catch(() => false), tooSlow]);
  clearTimeout(timer);
  return typeof outcome === "boolean" ? { ...check, ok: outcome } : { ...check, ...outcome, ok: false };
}
