import { DECISIONS } from "../store/groups-state.ts";
import type { Records } from "../store/records.ts";

/** The classes that users have given to groups, by group id. */
export async function loadDecidedClasses(records: Records): Promise<Map<string, string>> {
  const decisions = await records.list(DECISIONS, { activeOnly: true });
  return new Map(decisions.flatMap(({ groupId, errorClass }) => (errorClass ? [[groupId, errorClass]] : [])));
}
