import { suspectText } from "../../model/alert.ts";
import type { ReleaseCheck, ReleaseComparison, ReleaseHarm } from "../../model/release.ts";
import { counted, formatDuration, formatPercent } from "../../shared/format.ts";
import type { ReleasePolicy } from "./settings.ts";

type Place = Pick<ReleaseComparison, "tool" | "model" | "label">;
type Measured = Pick<ReleaseComparison, "measure" | "errorClass">;

const MAX_NAMED = 8;

/** "a, b and c". */
export function listText(names: readonly string[]): string {
  const shown = names.length > MAX_NAMED ? [...names.slice(0, MAX_NAMED), `${names.length - MAX_NAMED} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

/** "of grep on gpt-5 with os=windows", or "overall". */
export function placeText({ tool, model, label }: Place): string {
  const parts = [tool !== null && `of ${tool}`, model !== null && `on ${model}`, label && `with ${suspectText(label)}`];
  return parts.filter(Boolean).join(" ") || "overall";
}

export function measureText({ measure, errorClass }: Measured): string {
  return {
    failures: errorClass === null ? "Failures" : `${errorClass} failures`,
    new_group: "A new Unknown error",
    latency: "Latency",
    empty_results: "Empty results",
    reasoning: "Lost reasoning",
    cache: "Cache breaks",
  }[measure];
}

export const valueText = ({ measure }: Measured, value: number): string =>
  measure === "latency" ? formatDuration(value) : formatPercent(value);

/** "+1.2 points", or for latency "+30%". */
export function changeText({ measure }: Measured, change: number): string {
  const [size, sign] = [Math.abs(100 * change), change < 0 ? "−" : "+"];
  return measure === "latency" ? `${sign}${size.toFixed(0)}%` : `${sign}${size.toFixed(size < 0.1 ? 2 : 1)} points`;
}

/** "Timeout failures of grep: 30.0% against 2.0%". */
export function comparisonText(one: ReleaseComparison): string {
  const values = `${valueText(one, one.release.value)} against ${valueText(one, one.baseline.value)}`;
  return `${measureText(one)} ${placeText(one)}: ${values}`;
}

type Side = ReleaseComparison["release"];

const sessionsText = ({ sessions, users }: Side): string =>
  `${counted(sessions, "session")}${users < sessions ? ` of ${counted(users, "user")}` : ""}`;
const sampleText = (side: Side): string => `${counted(side.calls, "call")} in ${sessionsText(side)}`;

export const harmText = (harm: ReleaseHarm): string =>
  `${comparisonText(harm)}, on ${sampleText(harm.release)} against ${sampleText(harm.baseline)}.`;

export function undecidedText(check: ReleaseCheck): string {
  const { low, high, margin, release, baseline } = check;
  const sessions =
    release.users <= baseline.users ? sessionsText(release) : `${sessionsText(baseline)} in the baseline`;
  const limit = changeText(check, margin);
  if (low > margin)
    return `${comparisonText(check)} is past the margin of ${limit}, but is not proven to be its doing.`;
  if (high < margin) return `${comparisonText(check)}, from only ${sessions}.`;
  return `${comparisonText(check)}, from ${sessions}. Up to ${changeText(check, high)} is possible, and the margin is ${limit}.`;
}

export function ruledOutText({ margins }: ReleasePolicy, checks: readonly ReleaseCheck[]): string {
  const points = (share: number): string => `${Number((100 * share).toFixed(3))}`;
  const rises = [
    ["failures", `failures (${points(margins.failures)} points)`],
    ["failures", `Unknown errors (${points(margins.unknown)})`],
    ["empty_results", `empty results (${points(margins.emptyResults)})`],
    ["reasoning", `lost reasoning (${points(margins.reasoning)})`],
    ["cache", `cache breaks (${points(margins.cache)})`],
    ["latency", `latency (${points(margins.latency)}%)`],
  ].flatMap(([name, text = ""]) => (checks.some(({ measure }) => measure === name) ? [text] : []));
  const relative =
    margins.relative > 0 ? ` A share's margin is at least ${points(margins.relative)}% of the baseline's.` : "";
  return `Overall, a rise past the margin is ruled out in ${listText(rises)}, and twice that for each common tool, model and label value.${relative}`;
}
