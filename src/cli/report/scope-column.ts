import type { Scope } from "../../events/common.ts";
import type { Column } from "../output.ts";

/** A column for the service and environment, or none when all the rows share them. */
export function scopeColumn<Row extends Scope>(rows: readonly Row[]): Column<Row>[] {
  const hasEnvironments = rows.some(({ environment }) => environment !== rows[0]?.environment);
  const cell = ({ service, environment }: Scope): string => (hasEnvironments ? `${service}/${environment}` : service);
  return new Set(rows.map(cell)).size > 1 ? [{ heading: "Service", cell }] : [];
}
