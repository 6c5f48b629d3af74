import { findSchemaChanges } from "../insights/arguments/schema-changes.ts";
import { ALERT } from "../model/alert.ts";
import { INVALID_ARGUMENTS, type SchemaChange } from "../model/invalid-arguments.ts";
import { schemaChangeEvidence, schemaChangeTitle } from "../model/invalid-arguments-text.ts";
import { matchesAlert } from "../model/matchers.ts";
import { ERROR_GROUP, type Problem, type Repair } from "../model/repair.ts";
import { afterAssessment, newRepair, withHistoryEntry } from "../model/repair-lifecycle.ts";
import { SILENCE, type Silence } from "../model/silence.ts";
import { stableId } from "../shared/digest.ts";
import { ALL_TIME } from "../shared/time.ts";
import { recordsById } from "../store/records-by-id.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { WEEK_MS } from "./measure.ts";

const SCHEMA_CHANGE = "schema_change";
const CHANGES_KEPT = 10;

function problemOf(change: SchemaChange): Problem {
  const { service, environment, tool, version } = change;
  const id = stableId(SCHEMA_CHANGE, service, environment, tool, version);
  const title = schemaChangeTitle(change);
  return { id, kind: SCHEMA_CHANGE, service, environment, tool, model: null, errorClass: INVALID_ARGUMENTS, title };
}

/** The silence of an incident covers the change only if that was about one of its groups. */
function isSilencedBy(
  change: SchemaChange,
  { startsAt, incidentId, groupId, matchers }: Silence,
  now: number,
): boolean {
  if (Date.parse(startsAt) > now) return false;
  if (incidentId !== undefined) return change.groupIds.includes(groupId ?? "");
  return matchesAlert(matchers, { ...problemOf(change), subject: change.version });
}

/** The repair that already stands for this cause. `alerted` has the ids of the alerts that its groups lead. */
export function repairOfChange(
  repairs: readonly Repair[],
  change: SchemaChange,
  alerted: ReadonlySet<string>,
): Repair | undefined {
  const own = repairs.filter(
    ({ service, environment }) => service === change.service && environment === change.environment,
  );
  const isSameCause = (known: SchemaChange): boolean =>
    known.groupIds.some((id) => change.groupIds.includes(id)) ||
    // One release that renames one field in several tools.
    (known.version === change.version &&
      known.fields.some((one) => change.fields.some(({ field }) => field === one.field)));
  return (
    own.find(({ schemaChanges }) => schemaChanges.some(isSameCause)) ??
    own.find(({ alertIds }) => alertIds.some((id) => alerted.has(id))) ??
    own.find(({ id, state }) => state !== "declined" && change.groupIds.includes(id)) ??
    // It is verified by the rate of the whole class, so this jump would reopen it, beside a new issue.
    own.find(
      ({ kind, state, tool, errorClass }) =>
        kind !== ERROR_GROUP && state !== "declined" && tool === change.tool && errorClass === INVALID_ARGUMENTS,
    )
  );
}

export function afterSchemaChange(known: Repair | undefined, change: SchemaChange, now: number): Repair {
  const since = Date.parse(change.since);
  if (!known) {
    const text = `Opened for a jump in refused arguments. ${schemaChangeEvidence(change)}`;
    return { ...newRepair({ problem: problemOf(change), since }, "alert", text, now), schemaChanges: [change] };
  }
  const text = `${schemaChangeTitle(change)}. ${schemaChangeEvidence(change)}`;
  const next = { ...known, schemaChanges: [...known.schemaChanges, change].slice(-CHANGES_KEPT) };
  if (known.state === "declined") return next;
  if (known.kind !== ERROR_GROUP) {
    if (known.tool !== null && known.tool !== change.tool)
      Object.assign(next, { tool: null, title: `${known.title}, and in other tools` });
    if (change.models.some(({ model }) => model !== known.model)) next.model = null;
  }
  if (known.state === "open")
    return withHistoryEntry({ ...next, since: Math.min(known.since, since) }, "schema_changed", text, now);
  // While a fix is being verified, that decides. Once it is proven, only a later release can undo it.
  if (!(since > Date.parse(known.verification?.verifiedAt ?? ""))) return next;
  const reopened = afterAssessment(
    next,
    { outcome: "failing", summary: text, calls: 0, failures: 0, expected: 0 },
    now,
  );
  return { ...reopened, since };
}

/** Opens a repair for each release that made a tool refuse arguments, or adds it to the one there is. Changes `repairs`. */
export async function takeSchemaChanges(
  { store: { db, records } }: Pick<RepairDependencies, "store">,
  repairs: Map<string, Repair>,
  now: number,
): Promise<void> {
  const taken = [...repairs.values()].flatMap(({ schemaChanges }) => schemaChanges);
  const changes = await findSchemaChanges(db, { from: now - WEEK_MS, to: ALL_TIME.to }, (found) =>
    taken.some((known) =>
      (["service", "environment", "tool", "version"] as const).every((key) => known[key] === found[key]),
    ),
  );
  if (changes.length === 0) return;
  const silences = await records.list(SILENCE, { from: now });
  const latestAlertIds = [...repairs.values()].flatMap(({ alertIds }) => alertIds.slice(-CHANGES_KEPT));
  const alerts = await recordsById(records, ALERT, latestAlertIds);
  function knownFor(change: SchemaChange): Repair | undefined {
    const led = alerts.filter(({ groups }) =>
      groups.some(({ id }, rank) => rank === 0 && change.groupIds.includes(id)),
    );
    return repairOfChange([...repairs.values()], change, new Set(led.map(({ id }) => id)));
  }
  // Those that have a repair go first, so that the same change in another tool joins it.
  for (const change of changes.toSorted((a, b) => Number(!knownFor(a)) - Number(!knownFor(b)))) {
    const known = knownFor(change);
    if (change.backfill || (!known && silences.some((silence) => isSilencedBy(change, silence, now)))) continue;
    const repair = afterSchemaChange(known, change, now);
    repairs.set(repair.id, repair);
  }
}
