import { mean, median } from "simple-statistics";
import { type Amount, type Cost, type Effort, outcomeSchema } from "../../model/cost.ts";
import { clusteredShare, momentsOf } from "../../shared/estimate.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import type { Case, KnownCase } from "./cases.ts";

const TOOLS_NAMED = 3;

function amountOf(values: readonly (number | null)[]): Amount {
  const measured = values.filter((value) => value !== null);
  if (measured.length === 0) return { median: null, mean: null, of: 0 };
  return { median: median(measured), mean: mean(measured), of: measured.length };
}

const effortOf = (cases: readonly KnownCase[]): Effort => ({
  calls: amountOf(cases.map(({ calls }) => calls)),
  durationMs: amountOf(cases.map(({ durationMs }) => durationMs)),
  tokens: amountOf(cases.map(({ tokens }) => tokens)),
});

/** The commonest first. */
function tally<Name extends string>(names: readonly Name[]): [Name, number][] {
  return groupBy(names, (name) => name)
    .map((same): [Name, number] => [same[0], same.length])
    .sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
}

export function summarise(cases: readonly Case[]): Omit<Cost, "failures" | "sessions" | "sampledFrom" | "contextRot"> {
  const known = cases.filter((one) => "outcome" in one);
  const bySession = groupBy(known, ({ session }) => session);
  const loops = known.filter(({ outcome }) => outcome === "looped");
  return {
    followed: {
      failures: sumOf(cases, ({ failures }) => failures),
      sessions: new Set(cases.map(({ session }) => session)).size,
      cases: cases.length,
    },
    outcomes: outcomeSchema.options.map((outcome) => {
      const among = (some: readonly KnownCase[]): KnownCase[] => some.filter((one) => one.outcome === outcome);
      const share = clusteredShare(momentsOf(bySession.map((own) => [among(own).length, own.length])));
      return { outcome, cases: among(known).length, share, ...effortOf(among(known)) };
    }),
    perCase: effortOf(known),
    unknown: tally(cases.flatMap((one) => ("reason" in one ? one.reason : []))).map(([reason, count]) => ({
      reason,
      cases: count,
    })),
    otherTools: tally(known.flatMap(({ outcome, workedWith }) => (outcome === "went_round" && workedWith) || []))
      .slice(0, TOOLS_NAMED)
      .map(([tool, count]) => ({ tool, cases: count })),
    loops: {
      gotOut: loops.filter(({ workedWith }) => workedWith).length,
      unfinished: loops.filter(({ isUnfinished }) => isUnfinished).length,
      stuck: loops.filter(({ isStuck }) => isStuck).length,
      maxTries: loops.length > 0 ? loops.reduce((max, { failedTries }) => Math.max(max, failedTries), 0) : null,
    },
  };
}
