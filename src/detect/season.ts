import { addTally, emptyTally, evidenceOfRise, fadeTally, type Tally } from "./evidence.ts";

/** What one hour of the day has been like. The worst day is kept apart, since one bad night is no habit. */
export interface Season {
  others: Tally;
  worst: Tally;
}

/** A day's weight halves in a week. */
const KEPT_PER_DAY = 0.9;
/** Most hours are ordinary: it takes this many failures to move a factor halfway to what was seen. */
const ORDINARY_FAILURES = 30;
/** The evidence, in nats, at which an hour is as likely to have a habit of its own, such as a nightly job, as not. */
const HABIT_EVIDENCE = 4;
/** The worst day counts as at most this many times as bad as the others. */
const WORST_DAY_LIMIT = 1.5;

export const newSeason = (): Season => ({ others: emptyTally(), worst: emptyTally() });

export function learnDay(season: Season, day: Tally): void {
  fadeTally(season.others, KEPT_PER_DAY);
  fadeTally(season.worst, KEPT_PER_DAY);
  const isWorst = evidenceOfRise(day) > evidenceOfRise(season.worst);
  addTally(season.others, isWorst ? season.worst : day);
  if (isWorst) season.worst = { ...day };
}

/** How many times the all-day rate to expect at this hour. */
export function seasonalFactor(season: Season | undefined): number {
  if (!season) return 1;
  const { others, worst } = season;
  const usual = (others.failures + 1) / (others.expected + 1);
  const failures = others.failures + Math.min(worst.failures, WORST_DAY_LIMIT * usual * worst.expected);
  const expected = others.expected + worst.expected;
  const habit = 1 / (1 + Math.exp(HABIT_EVIDENCE - evidenceOfRise(others)));
  const ordinary = (failures + ORDINARY_FAILURES) / (expected + ORDINARY_FAILURES);
  return (habit * (failures + 1)) / (expected + 1) + (1 - habit) * ordinary;
}

/** Makes the hours of a day ordinary on average, and keeps their differences. */
export function centerSeasons(seasons: readonly Season[]): void {
  const tallies = seasons.flatMap(({ others, worst }) => [others, worst]);
  const total = emptyTally();
  for (const tally of tallies) addTally(total, tally);
  for (const tally of tallies) tally.expected *= (total.failures + 1) / (total.expected + 1);
}
