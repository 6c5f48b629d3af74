import { namesTool, type ShellHabit } from "../../classify/habit-rules.ts";
import type { ModelHabits, ModelSwitch } from "../../model/advice.ts";
import { TRAITS } from "../../model/traits.ts";
import { clusteredShare, NO_MOMENTS, shareOf } from "../../shared/estimate.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import type { SwitchFailures, SwitchTotals, TraitCount, TurnTotals } from "../../store/insights/habits.ts";
import type { RateCard } from "../../store/insights/priced-calls.ts";

type Counts = readonly TraitCount[];

export interface HabitEvidence {
  counts: Counts;
  turns: readonly TurnTotals[];
  /** The tools that each service is known to have. */
  toolsOf(service: string): readonly string[];
  habits: readonly ShellHabit[];
}

const callsOf = (counts: Counts): number => sumOf(counts, ({ calls }) => calls);

/** The busiest model first. */
export function modelHabits(evidence: HabitEvidence): ModelHabits[] {
  const models = new Set([...evidence.counts.map(({ model }) => model), ...evidence.turns.map(({ agent }) => agent)]);
  return [...models]
    .map((model) => {
      const counts = evidence.counts.filter((count) => count.model === model);
      const turns = evidence.turns.find(({ agent }) => agent === model);
      return {
        model,
        calls: callsOf(counts),
        editTools: editTools(counts),
        shellCalls: callsOf(counts.filter(({ traits }) => traits.includes(TRAITS.shell))),
        shellHabits: shellHabits(counts, evidence),
        uncheckedEdits: clusteredShare(turns?.unchecked ?? NO_MOMENTS),
        idleTurns: clusteredShare(turns?.idle ?? NO_MOMENTS),
      };
    })
    .sort((a, b) => b.calls - a.calls || a.model.localeCompare(b.model, "en"));
}

function editTools(counts: Counts): ModelHabits["editTools"] {
  const edits = counts.flatMap((count) => {
    const format = count.traits.find((trait) => trait.startsWith(TRAITS.format))?.slice(TRAITS.format.length);
    return format && count.calls > count.aborted ? [{ ...count, format }] : [];
  });
  return groupBy(edits, ({ tool, format }) => [tool, format])
    .map((group) => {
      const tried = sumOf(group, ({ calls, aborted }) => calls - aborted);
      const failed = sumOf(group, ({ failures }) => failures);
      return { tool: group[0].tool, format: group[0].format, failureRate: shareOf(failed, tried) };
    })
    .sort(({ failureRate: a }, { failureRate: b }) => (a.value ?? 0) - (b.value ?? 0) || b.of - a.of);
}

/** Where a harness has no tool for the job, the shell is the tool, and no habit. */
function shellHabits(counts: Counts, { habits, toolsOf }: HabitEvidence): ModelHabits["shellHabits"] {
  return groupBy(habits, ({ name }) => name)
    .flatMap(([{ name, tools }]) => {
      const avoidable = counts.flatMap(({ traits, service, calls }) => {
        const instead = traits.includes(TRAITS.habit + name) && toolsOf(service).find((tool) => namesTool(tools, tool));
        return instead ? [{ instead, calls }] : [];
      });
      const instead = avoidable[0]?.instead;
      return instead ? [{ habit: name, instead, calls: sumOf(avoidable, ({ calls }) => calls) }] : [];
    })
    .sort((a, b) => b.calls - a.calls);
}

export function modelSwitch(
  totals: SwitchTotals,
  failures: readonly SwitchFailures[],
  cards: readonly RateCard[],
): ModelSwitch {
  const { model, switches, inputAfter, cachedAfter, inputOtherwise, cachedOtherwise } = totals;
  const cacheHitRateOtherwise = inputOtherwise > 0 ? cachedOtherwise / inputOtherwise : null;
  const extraUncachedTokens = Math.max(0, Math.round(inputAfter * (cacheHitRateOtherwise ?? 0) - cachedAfter));
  // What missed the cache is written to it again. Where that is not billed apart, its rate is the uncached one.
  const [, cachedRate = 0, writeRate] = cards.findLast((card) => card.model === model)?.rates ?? [];
  const isMeasured = inputAfter > 0 && cacheHitRateOtherwise !== null;
  const failed = failures.find((found) => found.model === model);
  return {
    model,
    switches,
    cacheHitRateAfter: inputAfter > 0 ? cachedAfter / inputAfter : null,
    cacheHitRateOtherwise,
    extraUncachedTokens,
    extraUsd: writeRate === undefined || !isMeasured ? null : (extraUncachedTokens * (writeRate - cachedRate)) / 1e6,
    failsAfter: clusteredShare(failed?.after ?? NO_MOMENTS),
    failsOtherwise: clusteredShare(failed?.otherwise ?? NO_MOMENTS),
  };
}
