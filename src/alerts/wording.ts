import type { EndReason, Problem } from "../detect/detector.ts";
import type { AlertRules } from "../detect/settings.ts";
import { VERSION_DIMENSION } from "../detect/suspects.ts";
import type { Finding, Suspect } from "../model/alert.ts";
import { counted, formatCount, formatPercent, truncate } from "../shared/format.ts";
import { iso, MINUTE_MS } from "../shared/time.ts";

/** What an alert's words are made from. The counts are for `from` to `to`. */
export interface Facts extends Pick<Finding, "evidence" | "suspects" | "deploy" | "groups" | "model"> {
  problem: Problem;
  from: number;
  to: number;
  allSessions: number;
  rules: AlertRules;
}

const FEW_SESSIONS = 10;

const SYMPTOMS = new Map([
  ["InvalidArguments", ["gets invalid arguments", "get invalid arguments"]],
  ["UnexpectedEnvironment", ["meets an unexpected environment", "meet an unexpected environment"]],
  ["ProviderError", ["gets provider errors", "get provider errors"]],
  ["UserAborted", ["is being aborted", "are being aborted"]],
  ["Timeout", ["times out", "time out"]],
  ["Unknown", ["fails with Unknown errors", "fail with Unknown errors"]],
]);

export function titleOf({ problem, model, evidence, groups, to }: Facts): string {
  const { tool, errorClass, usual, seen = 0, subject } = problem;
  const [one, many] = SYMPTOMS.get(errorClass ?? "") ?? [`fails with ${errorClass}`, `fail with ${errorClass}`];
  const symptom = `${tool === null ? `Tools ${many}` : `${tool} ${one}`}${model === null ? "" : ` on ${model}`}`;
  const rate = `${formatPercent(evidence.failures / Math.max(1, evidence.calls))} of calls`;
  const silence = duration(to - problem.since);
  switch (problem.kind) {
    case "error_rate_anomaly":
      return `${symptom}: ${rate}, usually ${formatPercent(usual)}`;
    case "unknown_error_rate":
      return `${symptom}: ${rate}, over the limit of ${formatPercent(usual)}`;
    case "new_unknown_group":
      return `${tool} has a new Unknown error${groups[0] ? `: ${truncate(groups[0].title, 100)}` : ""}`;
    case "latency_rise":
      return `${tool} is slow: ${latency(seen)} in a typical session, usually ${latency(usual)}`;
    case "tool_silent":
      return `${tool} has not been called for ${silence}, while other tools have`;
    case "feed_silent":
      return `No tool calls for ${silence}`;
    case "objective_burn": {
      const pace = formatCount(evidence.failures / Math.max(1, evidence.calls) / usual);
      return `${subject} is spending its error budget ${pace} times too fast: ${rate}, where ${formatPercent(usual)} may fail`;
    }
  }
}

export function summaryOf(facts: Facts): string {
  return [countsOf(facts), causeOf(facts)].filter(Boolean).join(" ");
}

function countsOf({ problem, evidence, allSessions, from, to, rules }: Facts): string {
  const since = `since ${clockTime(from, to)} UTC`;
  if (problem.kind === "tool_silent" || problem.kind === "feed_silent") {
    return `None ${since}, where about ${formatCount(problem.usual * 60)} an hour would be usual.`;
  }
  const { failures, calls, sessions } = evidence;
  const what = problem.kind === "latency_rise" ? `took over ${latency(problem.usual * rules.latencyFactor)}` : "failed";
  const reach = `${sessions < FEW_SESSIONS ? "a few" : "many"} sessions (${formatCount(sessions)} of ${formatCount(allSessions)})`;
  return `${formatCount(failures)} of ${counted(calls, "call")} ${what} ${since}, in ${reach}.`;
}

function causeOf({ suspects, deploy, to }: Facts): string {
  const where = suspects.length > 0 ? `Mostly on ${suspects.map(suspectText).join(" and ")}` : "";
  if (!deploy) return where && `${where}.`;
  const when = clockTime(Date.parse(deploy.time), to);
  const last = suspects.at(-1);
  if (last?.dimension === VERSION_DIMENSION && last.value === deploy.harnessVersion)
    return `${where}, deployed ${when}.`;
  const what = deploy.harnessVersion ? `Harness ${deploy.harnessVersion} was deployed` : "There was a deploy";
  return `${where && `${where}. `}${what} at ${when}.`;
}

export function suspectText({ dimension, value }: Suspect): string {
  return dimension === VERSION_DIMENSION ? `harness ${value}` : `${dimension}=${truncate(value, 80)}`;
}

export function extentText({ tool, model }: Pick<Finding, "tool" | "model">): string {
  return `${tool ?? "every tool"} on ${model ?? "every model"}`;
}

export function resolutionOf({ kind }: Problem, reason: EndReason, { acceptAfterHours }: AlertRules): string {
  switch (reason) {
    case "accepted":
      return `It lasted ${counted(acceptAfterHours, "hour")} without being fixed, and is now taken as the new normal.`;
    case "worsened":
      return "It has become much worse, and goes on as a new alert.";
    case "idle":
      return "It has not been seen for 6 hours.";
    case "retired":
      return "The objective is no longer in the settings.";
    case "recovered":
      if (kind === "tool_silent" || kind === "feed_silent") return "Calls are arriving again.";
      if (kind === "objective_burn") return "The budget is no longer being spent fast.";
      return kind === "unknown_error_rate" ? "The rate is back under the limit." : "It is back to normal.";
  }
}

/** "14:05", with the date when that is not the day of `now`. */
function clockTime(time: number, now: number): string {
  const [day, clock = ""] = iso(time).split("T");
  return `${iso(now).startsWith(`${day}T`) ? "" : `${day} `}${clock.slice(0, 5)}`;
}

export function duration(ms: number): string {
  const minutes = Math.round(ms / MINUTE_MS);
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

function latency(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
