import { insightFindingSources } from "../insights/findings.ts";
import { ALERT, type Alert, type Finding, type FindingSource } from "../model/alert.ts";
import { reasoningFindingSources } from "../reasoning/findings.ts";
import type { Runtime } from "../service/runtime.ts";
import { stableId } from "../shared/digest.ts";
import { floorTo } from "../shared/time.ts";
import { put } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { listBusySteps } from "../store/traffic.ts";
import { openAlert, resolveAlert, type Sighting, updateAlert } from "./lifecycle.ts";

/** Each look costs a source some queries, so over a long history it is asked less often than live. */
const MOST_LOOKS_AT_HISTORY = 400;

export function findingSources(runtime: Runtime): FindingSource[] {
  return [...reasoningFindingSources(runtime), ...insightFindingSources(runtime)];
}

const keyOf = ({ kind, service, environment, tool, model, errorClass, subject }: Finding): string =>
  stableId(kind, service, environment, tool, model, errorClass, subject);

/** The alerts that change when a source, whose alerts in `open` are open, reports these findings. */
export function applyFindings(
  open: readonly Alert[],
  findings: readonly Sighting[],
  now: number,
  stepMs: number,
): Alert[] {
  const unseen = new Map(open.map((alert) => [keyOf(alert), alert]));
  const changed: Alert[] = [];
  for (const finding of findings) {
    const known = unseen.get(keyOf(finding));
    unseen.delete(keyOf(finding));
    const id = stableId(keyOf(finding), floorTo(now, stepMs));
    const alert = known ? updateAlert(known, finding, now) : openAlert(id, finding, now, [...open, ...changed]);
    if (alert !== known) changed.push(alert);
  }
  return [...changed, ...[...unseen.values()].map((alert) => resolveAlert(alert, "It is no longer seen.", now))];
}

export async function evaluateSource({ records }: Store, source: FindingSource, now: number): Promise<void> {
  const open = (await records.list(ALERT, { activeOnly: true })).filter(({ kind }) => source.kinds.includes(kind));
  const changed = applyFindings(open, await source.findings(now), now, source.everyMs);
  await records.saveAll(changed.map((alert) => put(ALERT, alert)));
}

/** Asks a source at each of its steps that has events, and in the gaps for as long as it has an alert open. */
export async function evaluateSourceHistory({ db, records }: Store, source: FindingSource, end: number): Promise<void> {
  const span = await source.span();
  if (!span) return;
  const steps = await listBusySteps(db, { from: span.from, to: span.to + 1 }, source.everyMs);
  const stride = source.readsAhead ? 1 : Math.ceil(steps.length / MOST_LOOKS_AT_HISTORY);
  const looks = steps.filter((_, index) => (steps.length - 1 - index) % stride === 0);
  const alerts = new Map<string, Alert>();
  const open = (): Alert[] => [...alerts.values()].filter(({ resolvedAt }) => resolvedAt === null);
  async function look(now: number): Promise<void> {
    for (const alert of applyFindings(open(), await source.findings(now), now, source.everyMs))
      alerts.set(alert.id, alert);
  }
  for (const [index, time] of looks.entries()) {
    await look(time);
    const next = looks[index + 1] ?? Math.min(end, span.to);
    for (let wait = 2 * stride * source.everyMs; time + wait < next && open().length > 0; wait *= 2)
      await look(time + wait);
  }
  await records.saveAll([...alerts.values()].map((alert) => put(ALERT, alert)));
}
