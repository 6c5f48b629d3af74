import { type Delivery, newDelivery } from "../notify/outbox/delivery.ts";
import type { Route } from "../notify/route-schema.ts";
import { matches } from "../notify/routes.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import { AGENT_DESTINATION } from "./agents/agent-sender.ts";
import { withNews } from "./lifecycle.ts";
import { byHarm } from "./list.ts";
import type { Issue, Repair } from "./records.ts";
import type { RepairSettings } from "./settings.ts";
import { projectFor, repositoryFor, trackerNames } from "./trackers/trackers.ts";

export interface Backlog {
  repairs: readonly Repair[];
  issues: ReadonlyMap<string, Issue>;
  routes: readonly Route[];
  settings: RepairSettings;
  now: number;
}

export interface Order {
  repair: Repair;
  delivery?: Delivery;
}

/** The issues to file now: those that someone asked for, and the most harmful of the rest within the day's cap. */
export function orderIssues({ repairs, issues, routes, settings, now }: Backlog): Order[] {
  const rehearsedAt = ({ history }: Repair): number =>
    Date.parse(history.find(({ event }) => event === "dry_run")?.at ?? "");
  function filedAt(repair: Repair): number {
    const { id, filing } = repair;
    // An order lapses if its tracker leaves the settings before taking it.
    if (filing && (issues.has(id) || trackerNames(settings).includes(filing.tracker))) return filing.at;
    return settings.dryRun ? rehearsedAt(repair) : Number.NaN;
  }
  let room =
    settings.dailyCap - repairs.filter((repair) => !repair.isRequested && now - filedAt(repair) < DAY_MS).length;
  // One that has not happened for a week, while it waited for the cap or for a tracker, is not worth an issue.
  const isLive = (repair: Repair): boolean =>
    repair.isRequested || repair.harm.failures > 0 || now - repair.createdAt < DAY_MS;
  const waiting = repairs.filter(
    (repair) => repair.state === "open" && Number.isNaN(filedAt(repair)) && isLive(repair),
  );
  return waiting.sort(byHarm).flatMap((repair): Order[] => {
    const place = projectFor(repair, routes, settings);
    if (!place || (!repair.isRequested && room <= 0)) return [];
    if (!repair.isRequested) room--;
    if (settings.dryRun)
      return [
        { repair: withNews(repair, "dry_run", `But for the dry run, it would be filed in ${place.project}.`, now) },
      ];
    const delivery = newDelivery({ destination: place.tracker, subject: repair.id, sequence: 0, reason: "filed" }, now);
    return [{ repair: { ...repair, filing: { ...place, at: now }, rewrittenAt: now }, delivery }];
  });
}

/** The agents to start now, the most harmful repairs first, so that no more than the cap are at work. */
export function orderAgents({ repairs, issues, routes, settings, now }: Backlog): Order[] {
  const { provider, match, maxRunning, timeoutHours } = settings.agent;
  if (!provider || settings.dryRun) return [];
  const patienceMs = timeoutHours * HOUR_MS;
  const isBusy = ({ agentOrder: order, state }: Repair): boolean =>
    order?.seen === "running" || (order?.seen === null && state === "open" && now - order.at < patienceMs);
  const waiting = repairs.filter((repair) => {
    const issue = issues.get(repair.id);
    const hadItsAgent = repair.agentOrder?.round === repair.round && repair.agentOrder.seen !== null;
    if (repair.state !== "open" || issue?.state !== "open" || hadItsAgent || isBusy(repair)) return false;
    const canWork = provider === "cursor" ? repositoryFor(repair, routes, settings) : issue.tracker === "github";
    return canWork && match.some((one) => matches(one, repair));
  });
  const room = Math.max(0, maxRunning - repairs.filter(isBusy).length);
  return waiting
    .sort(byHarm)
    .slice(0, room)
    .map((repair) => {
      // It expires when its place is given up, or a mended key would start every waiting agent at once.
      const order = {
        destination: AGENT_DESTINATION,
        subject: repair.id,
        reason: "launch",
        expiresAt: now + patienceMs,
      };
      const delivery = newDelivery({ ...order, sequence: repair.agentOrder?.at ?? 0 }, now);
      return { repair: { ...repair, agentOrder: { round: repair.round, at: now, seen: null } }, delivery };
    });
}
