import { METRIC_NAMES, METRICS, type MetricName } from "../../model/experiment.ts";
import { counted, formatCount } from "../../shared/format.ts";
import type { Experiment } from "./schema.ts";

type Variant = Experiment["variants"][number];

const sidesOf = ({ variants, control }: Experiment, variant: string): Variant[] =>
  [control, variant].flatMap((name) => variants.filter((one) => one.variant === name));

/** "1 of 10 and 10 of 10 sessions priced", the control's first. */
export function describeCoverage(experiment: Experiment, variant: string, metric: MetricName): string {
  const shares = sidesOf(experiment, variant).map(
    ({ measuredSessions, sessions }) => `${formatCount(measuredSessions[metric])} of ${formatCount(sessions)}`,
  );
  return `${shares.join(" and ")} sessions${metric === "cost" ? " priced" : ""}`;
}

/** The metrics that a side has no data for, each with what to send. */
export function describeUnmeasured(experiment: Experiment, variant: string): string[] {
  return METRIC_NAMES.flatMap((metric) => {
    const { label, needs } = METRICS[metric];
    const sides = sidesOf(experiment, variant);
    const [lacking, alsoLacking] = sides.filter(({ measuredSessions }) => measuredSessions[metric] === 0);
    if (!lacking || !needs) return [];
    const where = alsoLacking ? "" : ` in any of ${lacking.variant}'s ${counted(lacking.sessions, "session")}`;
    return [`${label} is not measured${where}. It takes ${needs}.`];
  });
}
