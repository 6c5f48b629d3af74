import { type Delivery, newDelivery } from "../model/delivery.ts";
import type { Issue, Repair } from "../model/repair.ts";
import { withHistoryEntry } from "../model/repair-lifecycle.ts";
import { matches } from "../model/route.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import { AGENT_DESTINATION } from "./agents/launches.ts";
import { byHarm } from "./list.ts";
import { originalOf } from "./other-forms.ts";
import type { RepairConfig } from "./settings.ts";
import { projectsOf, repositoryFor, trackerNames } from "./trackers/trackers.ts";

export interface Backlog {
  repairs: readonly Repair[];
  issues: ReadonlyMap<string, Issue>;
  /** For the repairs whose agent has yet to start, how its launch is going. */
  launches: ReadonlyMap<string, Delivery>;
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
export function agentsToLaunch({ repairs, issues, launches, config, now }: Backlog): Dispatch[] {
  const { provider, match, maxRunning, timeoutHours } = config.repair.agent;
  if (!provider || config.repair.dryRun) return [];
  const timeoutMs = timeoutHours * HOUR_MS;
  function launchStateOf({ id, agentOrder: order, state }: Repair): Delivery["state"] | undefined {
    if (order?.seen !== null || state !== "open" || now - order.at >= timeoutMs) return undefined;
    const launch = launches.get(id);
    return launch?.isDropped ? undefined : (launch?.state ?? "pending");
  }
  // A launch that is blocked or has failed takes no place, since no agent is at work.
  const isBusy = (repair: Repair): boolean =>
    repair.agentOrder?.seen === "running" || launchStateOf(repair) === "pending" || launchStateOf(repair) === "sent";
  // Others in its repository would meet the same fault. They wait, which also keeps them in their order.
  const blocked = new Set(
    repairs.filter((repair) => launchStateOf(repair) === "blocked").map((repair) => repositoryFor(config, repair)),
  );
  const waiting = repairs.filter((repair) => {
    const issue = issues.get(repair.id);
    const hadItsAgent = repair.agentOrder?.round === repair.round && repair.agentOrder.seen !== null;
    if (repair.state !== "open" || issue?.state !== "open" || issue.absence || hadItsAgent) return false;
    if (isBusy(repair) || launchStateOf(repair) || blocked.has(repositoryFor(config, repair))) return false;
    const canWork = provider === "cursor" ? repositoryFor(config, repair) : issue.tracker === "github";
    return canWork && match.some((one) => matches(one, repair));
  });
  const remaining = Math.max(0, maxRunning - repairs.filter(isBusy).length);
  return waiting
    .sort(byHarm)
    .slice(0, remaining)
    .map((repair) => {
      // Once it has expired, it is ordered anew if it is still the most harmful.
      const launch = { destination: AGENT_DESTINATION, subject: repair.id, sequence: repair.agentOrder?.at ?? 0 };
      const delivery = newDelivery({ ...launch, reason: "launch", expiresAt: now + timeoutMs }, now);
      return { repair: { ...repair, agentOrder: { round: repair.round, at: now, seen: null } }, delivery };
    });
}
