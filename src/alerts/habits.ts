import { overlaps } from "../model/extent.ts";
import { HABITS, HABITS_ID, type LearnedHabits } from "../model/habit.ts";
import type { Store } from "../store/store.ts";

export type HabitFilter = { [Name in "service" | "environment" | "tool" | "model"]?: string | undefined };

/** What the evaluator last saved. A habit that spans every tool or model concerns each of them. */
export async function loadHabits(records: Store["records"], filter: HabitFilter = {}): Promise<LearnedHabits> {
  const { asOf = null, habits = [] } = (await records.get(HABITS, HABITS_ID)) ?? {};
  const { service, environment, tool = null, model = null } = filter;
  return {
    asOf,
    habits: habits.filter(
      (habit) =>
        (service ?? habit.service) === habit.service &&
        (environment ?? habit.environment) === habit.environment &&
        overlaps(habit, { tool, model }),
    ),
  };
}
