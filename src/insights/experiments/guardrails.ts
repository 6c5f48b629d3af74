import { METRIC_NAMES, METRICS, type MetricName, type ObservedArm, type SignalName } from "../../model/experiment.ts";
import type { Moments } from "../../shared/estimate.ts";
import { counted, formatCount, formatPercent } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { evalsHold, isComplete } from "../evals/paired.ts";
import type { EvalComparison } from "../evals/schema.ts";
import type { ExperimentSettings } from "../settings.ts";
import type { Quantile } from "./compare-arms.ts";
import { relativeChange } from "./relative-change.ts";
import { isSampleRatioMismatch } from "./sample-ratio.ts";
import type { Comparison, Guardrail, NewGroup, Slice } from "./schema.ts";
import { describeNewGroup, describeSlice } from "./slices.ts";

/** Fewer retries save some calls. A loss of this share of the calls that work is less work done. */
const MAX_LOSS_OF_CALLS = 0.25;
/** In standard errors. Chance leaves a side this short 1 time in 200, which is enough to hold back a win that it could explain. */
const SUSPECT_SHORTFALL = 2.58;
/** A tool is avoided when its share of the calls is below this much of its share in the control. */
const AVOIDED_SHARE = 0.5;
const MAX_NAMED = 3;

/** All that is known of one variant and its control. */
export interface Evidence {
  control: ObservedArm;
  arm: ObservedArm;
  /** The variant's planned share of the units that these two have. */
  expectedShare: number;
  settings: Pick<ExperimentSettings, "margin" | "weights" | "guardrails">;
  quantile: Quantile;
  comparisons: readonly Comparison[];
  slices: readonly Slice[];
  newGroups: readonly NewGroup[];
  evals: readonly EvalComparison[];
}

type Result = Omit<Guardrail, "kind">;
const passed = (message: string): Result => ({ status: "passed", message });
const failed = (message: string): Result => ({ status: "failed", message });
const unchecked = (message: string): Result => ({ status: "unchecked", message });
const TOO_FEW = unchecked("too few users or sessions so far");
const NO_TOOL_CALLS = unchecked("it takes tool calls from both sides");

export function checkGuardrails(evidence: Evidence): Guardrail[] {
  return [
    { kind: "sample_ratio", ...checkSampleRatio(evidence) },
    { kind: "reporting", ...checkReporting(evidence) },
    { kind: "tool_use", ...checkToolUse(evidence) },
    { kind: "evals", ...checkEvals(evidence) },
    { kind: "reworded_errors", ...checkRewording(evidence) },
    { kind: "hidden_failures", ...checkHiddenFailures(evidence) },
    { kind: "empty_results", ...checkEmptyResults(evidence) },
    { kind: "tools_and_models", ...checkSlices(evidence) },
    { kind: "new_errors", ...checkNewGroups(evidence) },
    ...METRIC_NAMES.flatMap((metric): Guardrail[] => {
      const limit = evidence.settings.guardrails?.[metric];
      return limit === undefined ? [] : [{ kind: "limit", ...checkLimit(evidence, metric, limit) }];
    }),
  ];
}

interface Shift {
  rose: boolean;
  /** The share that was lost, where it clearly fell, and else 0. */
  loss: number;
  /** "4.0%, against 10.0%". */
  asShares: string;
  asAmounts: string;
}

function shiftOf(before: Moments, after: Moments, quantile: Quantile): Shift {
  const [usual, value] = [before.y / before.x, after.y / after.x];
  if (before.units === 0 || after.units === 0) return { rose: false, loss: 0, asShares: "", asAmounts: "" };
  const { low, high } = relativeChange(before, after, quantile(before.units, after.units));
  return {
    rose: low > 0,
    loss: high !== null && high < 0 ? 1 - value / usual : 0,
    asShares: `${formatPercent(value)}, against ${formatPercent(usual)}`,
    asAmounts: `${value.toFixed(1)}, against ${usual.toFixed(1)}`,
  };
}

const signal = ({ control, arm, quantile }: Evidence, name: SignalName): Shift =>
  shiftOf(control.signals[name], arm.signals[name], quantile);
const coverage = ({ control, arm, quantile }: Evidence, metric: MetricName): Shift =>
  shiftOf(control.coverage[metric], arm.coverage[metric], quantile);
const improved = ({ comparisons }: Evidence, metric: MetricName): boolean =>
  comparisons.some((found) => found.metric === metric && found.direction === "better");
const hasEnoughUnits = ({ control, arm, quantile }: Evidence): boolean =>
  Number.isFinite(quantile(control.units, arm.units));

/** Why the tool calls of the two sides cannot be compared yet, if so. */
function lackOfCalls({ control, arm, quantile }: Evidence): Result | undefined {
  const [before, after] = [control.metrics.tool_error_rate.units, arm.metrics.tool_error_rate.units];
  if (before === 0 || after === 0) return NO_TOOL_CALLS;
  return Number.isFinite(quantile(before, after)) ? undefined : TOO_FEW;
}

function firstFew(clauses: readonly string[]): string {
  const rest = clauses.length - MAX_NAMED;
  return clauses.slice(0, MAX_NAMED).join(", and ") + (rest > 0 ? `, and ${formatCount(rest)} more` : "");
}

function checkSampleRatio(evidence: Evidence): Result {
  const { control, arm, expectedShare, settings } = evidence;
  const units = control.units + arm.units;
  const split = `${formatCount(arm.units)} of ${counted(units, "unit")} are in the variant`;
  const planned = `${split}, where ${formatCount(units * expectedShare)} were planned`;
  const sides = [
    { units: control.units, expectedShare: 1 - expectedShare },
    { units: arm.units, expectedShare },
  ];
  if (isSampleRatioMismatch(sides)) {
    const otherCause = settings.weights ? "" : ", or an uneven split lacks its weights in the settings";
    return failed(`${planned}, so one side's sessions may never have reported${otherCause}`);
  }
  if (!hasEnoughUnits(evidence)) return TOO_FEW;
  const shortfall = (units * expectedShare - arm.units) / Math.sqrt(units * expectedShare * (1 - expectedShare));
  const missing = (control.units * expectedShare) / (1 - expectedShare) - arm.units;
  const missingShare = missing / (missing + arm.units);
  // Had the missing units gone as badly as they could, they would have moved a share by their own.
  const couldExplain = ({ metric, direction, value, controlValue }: Comparison): boolean =>
    direction === "better" &&
    ["errors", "outcome"].includes(METRICS[metric].role) &&
    Math.abs(value - controlValue) <= missingShare;
  return shortfall > SUSPECT_SHORTFALL && evidence.comparisons.some(couldExplain)
    ? failed(`${planned}, and sessions that never reported could explain the gain`)
    : passed(planned);
}

function checkReporting(evidence: Evidence): Result {
  const { margin } = evidence.settings;
  // A user who is counted may still have lost sessions, which the split of users does not show.
  const sessions = signal(evidence, "sessions_per_unit");
  if (sessions.loss > margin) {
    return failed(`sessions per user are ${sessions.asAmounts}, so some never reported or users left`);
  }
  const gaps = METRIC_NAMES.flatMap((metric) => {
    const { role, label } = METRICS[metric];
    const { loss, asShares } = coverage(evidence, metric);
    const matters = role === "outcome" || (role === "efficiency" && improved(evidence, metric));
    return matters && loss > margin ? [`${label} covers fewer of the variant's sessions: ${asShares}`] : [];
  });
  if (gaps.length > 0) return failed(firstFew(gaps));
  return hasEnoughUnits(evidence) ? passed("no gain rests on sessions that one side leaves out") : TOO_FEW;
}

function checkToolUse(evidence: Evidence): Result {
  const { control, comparisons, evals, settings } = evidence;
  if (control.metrics.tool_error_rate.units === 0) return unchecked("the control sent no tool calls");
  const [sessions, calls] = [coverage(evidence, "tool_error_rate"), signal(evidence, "successful_calls")];
  // Calls that were made and failed are the error rate's to judge.
  const madeFewer = comparisons.some(({ metric, direction }) => metric === "tool_calls" && direction === "better");
  const overall =
    sessions.loss > settings.margin
      ? `the share of sessions that call a tool fell to ${sessions.asShares}`
      : madeFewer && calls.loss > MAX_LOSS_OF_CALLS && `successful tool calls per session fell to ${calls.asAmounts}`;
  const fall = overall || avoidedTools(evidence);
  if (!fall) return hasEnoughUnits(evidence) ? passed("no large fall in tool calls was shown") : TOO_FEW;
  const outcomes = comparisons.filter(({ metric }) => METRICS[metric].role === "outcome");
  const outcomesHold = outcomes.length > 0 && outcomes.every(({ low }) => -low <= settings.margin);
  return outcomesHold || evalsHold(evals, settings.margin)
    ? passed(`${fall}, but its outcomes hold`)
    : failed(`${fall}, and no eval, Keep Rate or satisfaction shows that the work still gets done`);
}

/** The error rate also falls when the agent stops using its hardest tool, though no tool works any better. */
function avoidedTools(evidence: Evidence): string | undefined {
  const tools = evidence.slices.filter(({ dimension }) => dimension === "tool");
  const isReplaced = tools.some(({ controlCalls }) => controlCalls === 0);
  if (!improved(evidence, "tool_error_rate") || isReplaced) return undefined;
  const [before, after] = [evidence.control.metrics.tool_error_rate, evidence.arm.metrics.tool_error_rate];
  const avoided = tools.filter(
    ({ calls, controlCalls }) => calls / after.x < (AVOIDED_SHARE * controlCalls) / before.x,
  );
  const others = tools.filter((tool) => !avoided.includes(tool));
  const gainInOthers =
    sumOf(others, (tool) => tool.controlFailures) / sumOf(others, (tool) => tool.controlCalls) -
    sumOf(others, (tool) => tool.failures) / sumOf(others, (tool) => tool.calls);
  const gain = before.y / before.x - after.y / after.x;
  if (avoided.length === 0 || gainInOthers >= gain / 2) return undefined;
  return `errors fell mostly because it calls ${firstFew(avoided.map(({ value }) => value))} far less`;
}

function checkEvals({ evals }: Evidence): Result {
  if (evals.length === 0) return unchecked("no eval result names this variant and its control");
  const scores = ({ suite, score, controlScore }: EvalComparison): string =>
    `${suite} fell from ${formatPercent(controlScore ?? 0)} to ${formatPercent(score ?? 0)}`;
  const worse = evals.filter(({ verdict }) => verdict === "worse");
  if (worse.length > 0) return failed(firstFew(worse.map((found) => `its score on ${scores(found)}`)));
  const partial = evals.filter((found) => !isComplete(found));
  if (partial.length === 0) return passed(`no fall was shown in ${counted(evals.length, "suite")}`);
  return unchecked(firstFew(partial.map(({ suite }) => `too few tasks of ${suite} ran on both sides`)));
}

function checkRewording(evidence: Evidence): Result {
  if (!improved(evidence, "unknown_error_rate"))
    return lackOfCalls(evidence) ?? passed("no fall in Unknown errors to explain");
  const expected = signal(evidence, "expected_error_rate");
  if (expected.rose) {
    return failed(`Unknown errors fell, but other errors rose to ${expected.asShares}, so they may only be reworded`);
  }
  return improved(evidence, "tool_error_rate") || evidence.slices.some(({ direction }) => direction === "better")
    ? passed("failures fell with the Unknown errors")
    : unchecked("Unknown errors fell, but failures as a whole are not yet shown to");
}

function checkHiddenFailures(evidence: Evidence): Result {
  const { rose, asShares } = signal(evidence, "hidden_failure_rate");
  if (rose) return failed(`calls that report success and return an error rose to ${asShares}`);
  const lack = lackOfCalls(evidence);
  if (lack) return lack;
  const { signals } = evidence.arm;
  return signals.empty_result_rate.units > 0 || signals.hidden_failure_rate.y > 0
    ? passed("no rise was shown among the results that were sent")
    : unchecked("the variant's calls come without their results");
}

function checkEmptyResults(evidence: Evidence): Result {
  const { control, arm, quantile, slices } = evidence;
  const { rose, asShares } = signal(evidence, "empty_result_rate");
  const failsLess = improved(evidence, "tool_error_rate") || slices.some(({ direction }) => direction === "better");
  if (rose && failsLess) return failed(`errors fell as empty results rose to ${asShares}, so they may be swallowed`);
  const [before, after] = [control.signals.empty_result_rate.units, arm.signals.empty_result_rate.units];
  if (before === 0 || after === 0) return unchecked("it takes results, or their sizes, from both sides");
  return Number.isFinite(quantile(before, after)) ? passed("none were shown to take the place of errors") : TOO_FEW;
}

function checkSlices(evidence: Evidence): Result {
  const { slices } = evidence;
  const harmed = slices.filter(({ direction }) => direction === "worse");
  if (harmed.length > 0) return failed(firstFew(harmed.map(describeSlice)));
  const judged = slices.filter((slice) => slice.judged).length;
  if (judged === 0) return lackOfCalls(evidence) ?? TOO_FEW;
  const rest =
    judged < slices.length ? `, and ${formatCount(slices.length - judged)} had too few sessions to tell` : "";
  return passed(`no harm was shown in ${counted(judged, "tool or model", "tools and models")}${rest}`);
}

function checkNewGroups(evidence: Evidence): Result {
  const { newGroups } = evidence;
  const clear = newGroups.filter(({ significant }) => significant);
  if (clear.length > 0) return failed(firstFew(clear.map(describeNewGroup)));
  if (newGroups.length === 0) return lackOfCalls(evidence) ?? passed("the variant has none that the control lacks");
  return unchecked(`${counted(newGroups.length, "group")} seen only in the variant, too rarely to tell from chance`);
}

function checkLimit({ comparisons }: Evidence, metric: MetricName, limit: number): Result {
  const { label, higherIsBetter } = METRICS[metric];
  const bound = `its limit of ${formatPercent(limit)} ${higherIsBetter ? "lower" : "higher"}`;
  const found = comparisons.find((one) => one.metric === metric);
  if (!found) return unchecked(`${label} has ${bound}, and is not measured on both sides`);
  if (found.value === 0 && found.controlValue === 0) return passed(`${label} is 0 on both sides`);
  const high = found.high ?? Number.POSITIVE_INFINITY;
  const [leastLoss, greatestLoss] = higherIsBetter ? [-high, -found.low] : [found.low, high];
  if (leastLoss > limit) return failed(`${label} is past ${bound}`);
  return greatestLoss <= limit ? passed(`${label} is within ${bound}`) : unchecked(`${label} may be past ${bound}`);
}
