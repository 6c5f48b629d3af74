import { z } from "zod";
import { FORGOTTEN_AFTER_MS, type MinuteDetector, type OpenProblems } from "../../detect/detector.ts";
import { isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import { formatDuration } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { DAY_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { noCallsText, summaryText } from "../wording.ts";

/** Shared with feed_silent. */
export const silenceSettings = {
  silentAfterMinutes: z.int().min(5).max(720).default(15).describe("The shortest silence that alerts"),
};
type Settings = KindSettings<typeof silenceSettings>;

/** A gap alerts at this many times the tool's longest. Gaps are measured in other tools' calls, not in minutes. */
const GAP_FACTOR = 3;
/** The longest gap halves in a week. */
const GAP_KEPT_PER_MINUTE = 0.5 ** (1 / (7 * 24 * 60));
/** Calls that the tool would have had by its usual share. Calls come in runs, so a handful would prove nothing. */
const MIN_MISSED_CALLS = 50;
/** A tool must have been in use this long, and in this many separate minutes, to be missed. */
const ESTABLISHED = { ms: DAY_MS, minutes: 200 };

interface Use {
  firstAt: number;
  lastAt: number;
  minutes: number;
  calls: number;
  /** Of all tools, since this one was first used. */
  allCalls: number;
  gap: { calls: number; minutes: number };
  longestGap: number;
}

const detector: MinuteDetector<Map<string, Use>, OpenProblems, Settings> = {
  checkpointKey: "toolSilence",
  runsProvisionally: false,
  start: () => ({ learned: new Map(), current: { open: [] } }),
  step(uses, { open }, { start, pairs }, { settings }) {
    const end = start + MINUTE_MS;
    for (const problem of open) {
      problem.until = end;
      if (!isNewNormal(problem, end, settings)) continue;
      problem.end = { time: end, reason: "accepted" };
      uses.delete(problem.tool ?? "");
    }
    if (pairs.length === 0) return;

    let allCalls = 0;
    for (const { tool, calls } of pairs) {
      const use = entryOf(uses, tool, () => newUse(start));
      use.calls += calls;
      use.lastAt = end;
      allCalls += calls;
    }
    const problems = new Map(open.toReversed().map((problem) => [problem.tool, problem]));
    for (const [tool, use] of uses) {
      const problem = problems.get(tool);
      use.allCalls += allCalls;
      if (use.lastAt === end) {
        if (problem) problem.end = { time: end, reason: "recovered" };
        use.minutes += 1;
        use.longestGap = Math.max(use.longestGap * GAP_KEPT_PER_MINUTE, use.gap.calls);
        use.gap = { calls: 0, minutes: 0 };
        continue;
      }
      use.gap.calls += allCalls;
      use.gap.minutes += 1;
      if (!problem && use.gap.minutes >= settings.silentAfterMinutes && isMissed(use))
        open.push(silence(tool, use, end));
      else if (!problem && end - use.lastAt > FORGOTTEN_AFTER_MS) uses.delete(tool);
    }
  },
};

/** A tool that is no longer called while the others are. */
export const toolSilent: AlertKind<Settings> = {
  name: "tool_silent",
  severity: "warning",
  measure: "calls",
  settings: silenceSettings,
  detector,
  describe: (facts) => ({
    title: `${facts.problem.tool} has not been called for ${formatDuration(facts.to - facts.from)}, while other tools have`,
    summary: summaryText(facts, noCallsText(facts)),
  }),
  recoveredText: "Calls are arriving again.",
};

function newUse(firstAt: number): Use {
  return { firstAt, lastAt: firstAt, minutes: 0, calls: 0, allCalls: 0, gap: { calls: 0, minutes: 0 }, longestGap: 0 };
}

const missedCalls = ({ calls, allCalls, gap }: Use): number => (gap.calls * calls) / allCalls;

function isMissed(use: Use): boolean {
  const isEstablished = use.lastAt - use.firstAt >= ESTABLISHED.ms && use.minutes >= ESTABLISHED.minutes;
  return isEstablished && use.gap.calls >= GAP_FACTOR * use.longestGap && missedCalls(use) >= MIN_MISSED_CALLS;
}

function silence(tool: string, use: Use, firedAt: number): Problem {
  return newProblem({ tool, since: use.lastAt, firedAt, usual: missedCalls(use) / use.gap.minutes });
}
