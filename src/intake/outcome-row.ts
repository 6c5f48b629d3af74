import type { Outcome } from "../events/outcomes.ts";
import type { CommonColumns, OtherEventRow } from "../store/rows.ts";
import type { RowParts } from "./row-parts.ts";

export function outcomeRow(event: Outcome, common: CommonColumns, _parts: RowParts): OtherEventRow {
  const body = { size: event.size ?? event.text?.length };
  return { table: "other_events", common, type: event.type, body: JSON.stringify(body) };
}
