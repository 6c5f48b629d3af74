import type { FoundProblem } from "../../detect/problem.ts";
import type { CommonSettings } from "../../detect/settings.ts";
import { anyNumberOfLooks, compareArms } from "../../insights/experiments/compare-arms.ts";
import { controlOf } from "../../insights/experiments/control.ts";
import { storedExperiments } from "../../insights/experiments/experiments.ts";
import { dueLook, type Look } from "../../insights/experiments/looks.ts";
import type { Comparison } from "../../insights/experiments/schema.ts";
import { describeChange, harms } from "../../insights/experiments/verdict.ts";
import { type ExperimentSettings, settingsOf } from "../../insights/settings.ts";
import { ALERT } from "../../model/alert.ts";
import { METRICS } from "../../model/experiment.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { inTurns } from "../../shared/in-turns.ts";
import { DAY_MS, MINUTE_MS } from "../../shared/time.ts";
import { pollingAll } from "../../store/cached-reads.ts";
import type { StoredExperiment } from "../../store/insights/experiments.ts";
import { type Exposure, listExposures } from "../../store/insights/exposure.ts";
import type { AlertKind, DetectorDependencies, ProblemQuery } from "../kind.ts";

const STEP_MS = 5 * MINUTE_MS;
const MAX_NAMES_PER_QUERY = 1000;
/** A variant with no traffic for this long has been turned off. Shorter, and every night would resolve its alert. */
const STOPPED_AFTER_MS = DAY_MS;
/** An open alert stands until the loss is this much less certain, so that it does not come and go at the border. */
const OPEN_INTERVAL_WIDTH = 0.5;

type Arm = StoredExperiment["arms"][number];

interface Harm {
  name: string;
  arm: Arm;
  control: Arm;
  losses: Comparison[];
}

/** A running variant that clearly loses quality against its control. */
export const experimentHarm: AlertKind<CommonSettings, Harm> = {
  name: "experiment_harm",
  severity: "warning",
  measure: "experiment",
  detector: { everyMs: STEP_MS, start: queryExperiments },
  describe({ problem }) {
    const { name, arm, control, losses } = problem.details;
    const hasBugs = losses.some(({ metric }) => metric === "unknown_error_rate");
    const errors = hasBugs ? "unknown_error_rate" : "tool_error_rate";
    const [seen, usual] = [arm.metrics[errors], control.metrics[errors]];
    const baselineRate = usual.x > 0 ? usual.y / usual.x : null;
    const units = counted(arm.units + control.units, "user or session", "users or sessions");
    return {
      title: `Variant ${arm.variant} of ${name} does harm: ${losses.map(describeChange).join(", ")}`,
      summary: `${losses.map(describeLoss).join(" ")} Measured on ${units}.`,
      evidence: { failures: seen.y, calls: seen.x, sessions: arm.sessions, baselineRate },
      // Variants are assigned at random, so the cause is known.
      suspects: [{ dimension: name, value: arm.variant }],
      deploy: null,
    };
  },
  recoveredText: "It is no longer seen.",
};

function describeLoss({ metric, value, controlValue }: Comparison): string {
  return `${METRICS[metric].label} is ${formatPercent(value)}, against ${formatPercent(controlValue)} in the control.`;
}

function queryExperiments(dependencies: DetectorDependencies): ProblemQuery<Harm> {
  const { store, config } = dependencies;
  /** A history does not change while it is gone through, so it is read once. */
  let history: Exposure[] | undefined;
  let open: readonly Pick<FoundProblem, "service" | "environment" | "subject">[] | undefined;
  const latest = new Map<string, { look: Look; found: FoundProblem<Harm>[] }>();

  return {
    async span() {
      history = await listExposures(store.db, STEP_MS);
      const starts = history.flatMap(({ steps }) => [steps[0]?.[0] ?? [], steps.at(-1)?.[0] ?? []].flat());
      starts.sort((a, b) => a - b);
      return starts[0] === undefined ? undefined : { from: starts[0], to: (starts.at(-1) ?? 0) + STEP_MS };
    },
    async find(now) {
      open ??= await store.records.list(ALERT, { activeOnly: true, where: { kind: experimentHarm.name } });
      const running = (history ?? (await listExposures(pollingAll(store.db), STEP_MS))).flatMap((exposure) => {
        const { service, environment, name } = exposure;
        const look = settingsOf(config, name).alertOnHarm && latestLook(exposure, now, history !== undefined);
        return look ? [{ service, environment, name, look, key: JSON.stringify([service, environment, name]) }] : [];
      });
      const due = running.filter(({ key, look }) => {
        const last = latest.get(key)?.look;
        return !last || look.step > last.step || (look.step === last.step && look.events !== last.events);
      });
      for (const group of groupBy(due, ({ service, environment, look }) => [service, environment, look.step])) {
        const [{ service, environment, look }] = group;
        const names = group.length <= MAX_NAMES_PER_QUERY ? group.map(({ name }) => name) : undefined;
        const filter = { from: 0, to: Math.min(now, look.step + STEP_MS), service, environment, names };
        const stored = await storedExperiments(dependencies, filter, "metrics");
        const openSubjects = open
          .filter((one) => one.service === service && one.environment === environment)
          .map(({ subject }) => subject);
        const byName = new Map(stored.map((one) => [one.name, one]));
        for await (const { key, name, look } of inTurns(group)) {
          const experiment = byName.get(name);
          latest.set(key, {
            look,
            found: experiment ? findHarm(experiment, settingsOf(config, name), openSubjects) : [],
          });
        }
      }
      const found = running.flatMap(({ key }) => latest.get(key)?.found ?? []);
      open = found;
      return found;
    },
  };
}

/** Undefined for an experiment that has stopped, or is too young for a look. */
function latestLook({ steps }: Exposure, now: number, isHistory: boolean): Look | undefined {
  const latest = steps.findLast(([start]) => start < now);
  if (!latest || now - latest[0] >= STOPPED_AFTER_MS) return undefined;
  // Traffic that has paused or ended will bring no further look, so it gets one as it stands.
  const hasEnded = latest === steps.at(-1) && (isHistory || now - latest[0] >= 2 * STEP_MS);
  return hasEnded ? { step: latest[0], events: sumOf(steps, ([, events]) => events) } : dueLook(steps, now);
}

function findHarm(
  { name, service, environment, arms, lastAt }: StoredExperiment,
  settings: ExperimentSettings,
  openSubjects: readonly FoundProblem["subject"][],
): FoundProblem<Harm>[] {
  const controlName = controlOf(
    arms.map(({ variant }) => variant),
    settings.control,
  );
  const control = arms.find(({ variant }) => variant === controlName);
  if (!control) return [];
  const quantile = anyNumberOfLooks(arms.length - 1);
  return arms.flatMap((arm) => {
    if (arm === control || lastAt - arm.lastAt >= STOPPED_AFTER_MS) return [];
    const subject = `${name}=${arm.variant}`;
    const comparisons = compareArms(control, arm, quantile);
    const narrower = openSubjects.includes(subject)
      ? compareArms(control, arm, (...units) => OPEN_INTERVAL_WIDTH * quantile(...units))
      : [];
    const harmed = harms([...comparisons, ...narrower], settings.margin).map(({ metric }) => metric);
    const losses = comparisons.filter(({ metric }) => harmed.includes(metric));
    if (losses.length === 0) return [];
    const details = { name, arm, control, losses };
    return [{ service, environment, subject, since: arm.firstAt, isBackfill: arm.isBackfill, details }];
  });
}
