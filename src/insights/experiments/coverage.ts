import { METRIC_NAMES, METRICS, type MetricName } from "../../model/experiment.ts";
import { counted, formatCount } from "../../shared/format.ts";
import type { Experiment } from "./schema.ts";

type Variant = Experiment["variants"][number];

const sidesOf = ({ variants, control }: Experiment, variant: string): Variant[] =>
  [control, variant].flatMap((name) => variants.filter((one) => one.variant === name));

export interface Coverage {
  measured: number;
  sessions: number;
}

/** "all 20 sessions", or "1 of 10 sessions priced in the control, 10 of 10 in the variant". */
export function coverageInWords(metric: MetricName, control: Coverage, variant: Coverage): string {
  const noun = metric === "cost" ? "sessions priced" : "sessions";
  const sessions = control.sessions + variant.sessions;
  if (control.measured + variant.measured === sessions) return `all ${formatCount(sessions)} ${noun}`;
  const share = (side: Coverage): string => `${formatCount(side.measured)} of ${formatCount(side.sessions)}`;
  return `${share(control)} ${noun} in the control, ${share(variant)} in the variant`;
}

export function describeCoverage(experiment: Experiment, variant: string, metric: MetricName): string {
  const [control, own] = sidesOf(experiment, variant).map(({ measuredSessions, sessions }) => ({
    measured: measuredSessions[metric],
    sessions,
  }));
  return control && own ? coverageInWords(metric, control, own) : "";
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
