import { SECOND_MS } from "../shared/time.ts";
import { DECISIONS } from "../store/groups-state.ts";
import type { Records } from "../store/records.ts";

/** Other processes hear of a decision, a merge or new rules within 10 s, and until then store failures the old way. */
export const HEARD_BY_ALL_MS = 15 * SECOND_MS;

/** The classes that users have given to groups, by group id. */
export async function loadDecidedClasses(records: Records): Promise<Map<string, string>> {
  const decisions = await records.list(DECISIONS, { activeOnly: true });
  return new Map(decisions.flatMap(({ groupId, errorClass }) => (errorClass ? [[groupId, errorClass]] : [])));
}
