import { type Delivery, newDelivery } from "../model/delivery.ts";
import type { Issue, Repair } from "../model/repair.ts";
import { withHistoryEntry } from "../model/repair-lifecycle.ts";
import { matches } from "../model/route.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import { AGENT_DESTINATION } from "./agents/agent-sender.ts";
import { byHarm } from "./list.ts";
import { originalOf } from "./other-forms.ts";
import type { RepairConfig } from "./settings.ts";
import { projectsOf, repositoryFor, trackerNames } from "./trackers/trackers.ts";

export interface Backlog {
  repairs: readonly Repair[];
  issues: ReadonlyMap<string, Issue>;
  config: RepairConfig;
  now: number;
}

export interface Dispatch {
  repair: Repair;
  delivery?: Delivery;
}

/** The issues to file now: those that someone asked for, and the most harmful of the rest within the day's cap. */
export function issuesToFile({ repairs, issues, config, now }: Backlog): Dispatch[] {
  const settings = config.repair;
  const dryRunAt = ({ history }: Repair): number =>
    Date.parse(history.find(({ event }) => event === "dry_run")?.at ?? "");
  function filedAt(repair: Repair): number {
    const { id, filing } = repair;
    // A queued issue lapses if its tracker leaves the settings before taking it.
    if (filing && (issues.has(id) || trackerNames(settings).includes(filing.tracker))) return filing.at;
    return settings.dryRun ? dryRunAt(repair) : Number.NaN;
  }
  // One bug takes one place, however many groups it had before they were merged.
  const takesPlace = (repair: Repair): boolean =>
    !repair.isRequested && repair.setAside?.reason !== "merged" && now - filedAt(repair) < DAY_MS;
  let remaining = settings.dailyCap - repairs.filter(takesPlace).length;
  // One that has not happened for a week, while it waited for the cap or for a tracker, is not worth an issue.
  const isLive = (repair: Repair): boolean =>
    repair.isRequested || repair.harm.failures > 0 || now - repair.createdAt < DAY_MS;
  const waiting = repairs.filter(
    (repair) =>
      repair.state === "open" &&
      Number.isNaN(filedAt(repair)) &&
      isLive(repair) &&
      (repair.isRequested || !originalOf(repair, repairs)),
  );
  return waiting.sort(byHarm).flatMap((repair): Dispatch[] => {
    const [place] = projectsOf(config, repair);
    if (!place || (!repair.isRequested && remaining <= 0)) return [];
    if (!repair.isRequested) remaining--;
    const dryRunText = `But for the dry run, it would be filed in ${place.project}.`;
    if (settings.dryRun) return [{ repair: withHistoryEntry(repair, "dry_run", dryRunText, now) }];
    const delivery = newDelivery({ destination: place.tracker, subject: repair.id, sequence: 0, reason: "filed" }, now);
    return [{ repair: { ...repair, filing: { ...place, at: now }, rewrittenAt: now }, delivery }];
  });
}

/** The agents to start now, the most harmful repairs first, so that no more than the cap are at work. */
export function agentsToLaunch({ repairs, issues, config, now }: Backlog): Dispatch[] {
  const { provider, match, maxRunning, timeoutHours } = config.repair.agent;
  if (!provider || config.repair.dryRun) return [];
  const timeoutMs = timeoutHours * HOUR_MS;
  const isBusy = ({ agentOrder: launch, state }: Repair): boolean =>
    launch?.seen === "running" || (launch?.seen === null && state === "open" && now - launch.at < timeoutMs);
  const waiting = repairs.filter((repair) => {
    const issue = issues.get(repair.id);
    const hadItsAgent = repair.agentOrder?.round === repair.round && repair.agentOrder.seen !== null;
    if (repair.state !== "open" || issue?.state !== "open" || hadItsAgent || isBusy(repair)) return false;
    const canWork = provider === "cursor" ? repositoryFor(config, repair) : issue.tracker === "github";
    return canWork && match.some((one) => matches(one, repair));
  });
  const remaining = Math.max(0, maxRunning - repairs.filter(isBusy).length);
  return waiting
    .sort(byHarm)
    .slice(0, remaining)
    .map((repair) => {
      // It expires when its place is given up, or a corrected key would start every waiting agent at once.
      const launch = { destination: AGENT_DESTINATION, subject: repair.id, sequence: repair.agentOrder?.at ?? 0 };
      const delivery = newDelivery({ ...launch, reason: "launch", expiresAt: now + timeoutMs }, now);
      return { repair: { ...repair, agentOrder: { round: repair.round, at: now, seen: null } }, delivery };
    });
}
