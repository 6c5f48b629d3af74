import type { InvalidArguments } from "../../model/invalid-arguments.ts";
import type { Database } from "../../store/database.ts";
import type { Filter } from "../../store/filter.ts";
import { readArgumentFaults } from "./faults.ts";
import { COMPARED_MS, findSchemaChanges } from "./schema-changes.ts";

export async function readInvalidArguments(db: Database, filter: Filter): Promise<InvalidArguments> {
  const { groupId, harnessVersion, model } = filter;
  const [faults, changes] = await Promise.all([
    readArgumentFaults(db, filter),
    findSchemaChanges(db, { ...filter, from: filter.from - COMPARED_MS }),
  ]);
  const schemaChanges = (faults.failures > 0 ? changes : []).filter(
    (change) =>
      (groupId === undefined || change.groupIds.includes(groupId)) &&
      (harnessVersion ?? change.version) === change.version &&
      change.models.some((one) => (model ?? one.model) === one.model),
  );
  return { ...faults, schemaChanges };
}
