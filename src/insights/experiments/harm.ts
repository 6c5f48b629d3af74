import type { Finding } from "../../model/alert.ts";
import { METRICS } from "../../model/experiment.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { DAY_MS, iso } from "../../shared/time.ts";
import type { StoredExperiment } from "../../store/insights/experiments.ts";
import type { ExperimentSettings } from "../settings.ts";
import { anyNumberOfLooks, compareArms } from "./compare-arms.ts";
import type { Comparison } from "./schema.ts";
import { describeChange, harms } from "./verdict.ts";

export const HARM_KIND = "experiment_harm";
/** A variant with no traffic for this long has been turned off. Shorter, and every night would resolve its alert. */
export const STOPPED_AFTER_MS = DAY_MS;
/** An open alert stands until the loss is this much less certain, so that it does not come and go at the border. */
const STANDING_WIDTH = 0.5;

export type Harm = Finding & { backfill: boolean };

/** The variants still running that clearly lose quality. `isOpen` tells whether a subject has an alert already. */
export function findHarm(
  { name, service, environment, arms, lastAt }: StoredExperiment,
  settings: ExperimentSettings,
  isOpen: (subject: string) => boolean,
): Harm[] {
  const control = arms.find(({ variant }) => variant === settings.control);
  if (!control) return [];
  const quantile = anyNumberOfLooks(arms.length - 1);
  return arms.flatMap((arm): Harm[] => {
    if (arm === control || lastAt - arm.lastAt >= STOPPED_AFTER_MS) return [];
    const subject = `${name}=${arm.variant}`;
    const comparisons = compareArms(control, arm, quantile);
    const judged = isOpen(subject) ? compareArms(control, arm, (...units) => STANDING_WIDTH * quantile(...units)) : [];
    const harmed = harms([...comparisons, ...judged], settings.margin).map(({ metric }) => metric);
    const losses = comparisons.filter(({ metric }) => harmed.includes(metric));
    if (losses.length === 0) return [];
    const errors = harmed.includes("unknown_error_rate") ? "unknown_error_rate" : "tool_error_rate";
    const [seen, usual] = [arm.metrics[errors], control.metrics[errors]];
    const units = counted(arm.units + control.units, "user or session", "users or sessions");
    return [
      {
        kind: HARM_KIND,
        service,
        environment,
        tool: null,
        model: null,
        errorClass: null,
        subject,
        severity: "warning",
        since: iso(arm.firstAt),
        title: `Variant ${arm.variant} of ${name} does harm: ${losses.map(describeChange).join(", ")}`,
        summary: `${losses.map(describeLoss).join(" ")} Measured on ${units}.`,
        evidence: {
          failures: seen.y,
          calls: seen.x,
          sessions: arm.sessions,
          baselineRate: usual.x > 0 ? usual.y / usual.x : null,
        },
        suspects: [{ dimension: name, value: arm.variant }],
        deploy: null,
        groups: [],
        backfill: arm.isBackfill,
      },
    ];
  });
}

function describeLoss({ metric, value, controlValue }: Comparison): string {
  return `${METRICS[metric].label} is ${formatPercent(value)}, against ${formatPercent(controlValue)} in the control.`;
}
