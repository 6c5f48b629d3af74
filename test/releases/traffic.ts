import { type Baseline, baselineOf, judgeRelease } from "../../src/detect/release/judge.ts";
import { LATENCY_OFFSET_MS } from "../../src/detect/release/samples.ts";
import { releasePolicySchema } from "../../src/detect/release/settings.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { Random } from "../../src/simulate/random.ts";

export interface Visit {
  isCanary: boolean;
  minute: number;
  session: number;
  tool: string;
  model: string;
  os: string;
}

const USUAL = {
  source: "tools",
  calls: 4,
  /** By class, or by class and group. */
  fails: { Timeout: 0.02 } as Record<string, number>,
  empty: 0.02,
  slowdown: 1,
  isTimed: true,
  isBackfill: false,
  user: 0,
};

export interface Story {
  seed?: number;
  sessions?: number;
  minutes?: number;
  /** The canary's share of the sessions. */
  share?: number | ((session: Omit<Visit, "isCanary" | "tool">) => number);
  /** The standard deviation of a session's log failure rates and log durations. */
  spread?: number;
  tools?: string[];
  /** How one session's use of one tool differs from the usual. */
  change?(visit: Visit): Partial<typeof USUAL & Visit> | false | undefined;
  settings?: object;
}

/** Sessions of an old version and a canary, as the store would hand them over. */
export function seriesOf(story: Story) {
  const { seed = 1, sessions = 1500, minutes = 120, share = 0.45, spread = 0.6, tools = ["read", "grep"] } = story;
  const random = new Random("release", seed);
  const policy = releasePolicySchema.parse(story.settings ?? {});
  const series = { canary: new Map(), old: new Map() };
  for (let session = 1; session <= sessions; session++) {
    const who = {
      session,
      minute: (session / sessions) * minutes,
      model: random.pick(["a", "b"]),
      os: random.uniform() < 0.15 ? "windows" : "linux",
    };
    const isCanary = random.uniform() < (typeof share === "number" ? share : share(who));
    const [frailty, pace] = [random.logNormal(spread) / Math.exp(spread ** 2 / 2), random.logNormal(spread)];
    for (const tool of tools) {
      const visit = { ...who, isCanary, tool };
      const use = Object.assign({}, USUAL, visit, story.change?.(visit));
      if (use.calls === 0) continue;
      const { user, calls, isBackfill } = use;
      const [failures, rates]: [string[][], [string, number][]] = [[], Object.entries(use.fails)];
      const sample = {
        session: use.session,
        user,
        time: use.minute * MINUTE_MS,
        calls,
        failures,
        isBackfill,
        timed: 0,
        logMs: 0,
        sized: 0,
        empty: 0,
      };
      for (let call = 0; call < calls; call++) {
        const failed = rates.find(([, rate]) => random.uniform() < (rate < 1 ? rate * frailty : 1));
        if (failed) failures.push([failed[0].split(" ")[0], `${use.tool} ${failed[0]}`]);
        else if (use.source === "tools") {
          sample.sized++;
          sample.empty += Number(random.uniform() < use.empty * frailty);
          if (!use.isTimed) continue;
          sample.timed++;
          sample.logMs += Math.log(500 * use.slowdown * pace * random.logNormal(0.7) + LATENCY_OFFSET_MS);
        }
      }
      const labels = policy.labels.length > 0 ? [use.os] : [];
      const [side, key] = [isCanary ? series.canary : series.old, `${use.source} ${use.tool} ${use.model} ${labels}`];
      if (!side.has(key)) side.set(key, { source: use.source, tool: use.tool, model: use.model, labels, samples: [] });
      side.get(key).samples.push(sample);
    }
  }
  return { canary: [...series.canary.values()], old: [...series.old.values()], policy, minutes };
}

export function atOnce<Result>(steps: Generator<void, Result>) {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export const against = (concurrent: Baseline, previous: Baseline | undefined) => ({
  concurrent,
  *previous() {
    yield;
    return previous;
  },
});

export function trafficOf(story: Story) {
  const { canary, old, policy, minutes } = seriesOf(story);
  const baseline = atOnce(baselineOf(["1.0"], canary, old));
  return { traffic: against(baseline, baseline), policy, minutes };
}

export function judge(story: Story, reported: string[] = []) {
  const { traffic, policy } = trafficOf(story);
  return atOnce(judgeRelease(traffic, { policy, now: Number.POSITIVE_INFINITY, reported }));
}
