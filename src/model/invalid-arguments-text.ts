import { counted, formatCount, formatPercent, truncate } from "../shared/format.ts";
import { sumOf } from "../shared/group-by.ts";
import type { ArgumentFaults, FieldFault, SchemaChange } from "./invalid-arguments.ts";

export const FAULT_NAMES: Record<FieldFault["fault"], string> = {
  missing: "is missing",
  unexpected: "is not accepted",
  wrong_type: "has the wrong type",
  bad_value: "has a bad value",
  no_match: "does not match the file",
};

const EVIDENCE: Record<SchemaChange["evidence"], string> = {
  refuses_what_passed: "Arguments of the same shape passed before, so the schema changed.",
  definition_changed: "The tool's definition changed with this release.",
  unconfirmed: "Nothing that is stored confirms a change of schema, so look at the prompt too.",
};

/** Puts text that came from calls into a sentence. */
type Quote = (text: string) => string;

export function schemaChangeTitle({ tool, version, fields }: SchemaChange, quote: Quote = (text) => text): string {
  const faults = fields.map(({ field, fault }) => `${quote(field)} ${FAULT_NAMES[fault]}`).join(", ");
  return `${quote(tool)} refuses arguments since harness ${quote(truncate(version, 40))}${faults && `: ${faults}`}`;
}

export function schemaChangeEvidence({ models, evidence }: SchemaChange): string {
  const share = (side: "release" | "before"): string => {
    const failures = sumOf(models, (model) => model[side].failures);
    const calls = sumOf(models, (model) => model[side].calls);
    return `${formatCount(failures)} of ${counted(calls, "call")} (${formatPercent(failures / calls)})`;
  };
  return `It refused ${share("release")}, and older versions ${share("before")} from the same models. ${EVIDENCE[evidence]}`;
}

/** What the ranking of fields rests on, in a sentence. */
export function describeFieldSample({ failures, read, unnamed }: ArgumentFaults): string {
  const sample = read < failures ? `${formatCount(read)} of ${counted(failures, "failure")}` : counted(read, "failure");
  return `From ${sample}${unnamed > 0 ? `, of which ${formatCount(unnamed)} named no field` : ""}.`;
}
