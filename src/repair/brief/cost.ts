import { z } from "zod";
import { readArgumentFaults } from "../../insights/arguments/faults.ts";
import { costSchema } from "../../model/cost.ts";
import {
  describeGaps,
  describeLoops,
  describeRot,
  describeSample,
  formatMedian,
  OUTCOME_NAMES,
} from "../../model/cost-text.ts";
import { argumentFaultsSchema, INVALID_ARGUMENTS, schemaChangeSchema } from "../../model/invalid-arguments.ts";
import {
  describeFieldSample,
  FAULT_NAMES,
  schemaChangeEvidence,
  schemaChangeTitle,
} from "../../model/invalid-arguments-text.ts";
import type { Repair } from "../../model/repair.ts";
import { formatEstimate } from "../../shared/estimate.ts";
import { counted, formatCount } from "../../shared/format.ts";
import type { TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { failuresOf } from "../../store/repair-evidence.ts";
import { costOfProblem } from "../harm.ts";
import { targetOf } from "../problems.ts";
import { inlineCode } from "./escape.ts";
import { bullets, paragraphs } from "./layout.ts";

const ROWS_SHOWN = 5;

export const costPartSchema = z.object({
  cost: costSchema.nullable().describe("What the agent did after these failures"),
  argumentFaults: argumentFaultsSchema.nullable().describe("For InvalidArguments"),
  schemaChanges: z.array(schemaChangeSchema),
});
type CostPart = z.infer<typeof costPartSchema>;

export async function readCostPart(
  db: Database,
  repair: Repair,
  range: TimeRange | undefined,
  now: number,
): Promise<CostPart> {
  const isAboutArguments = range && repair.errorClass === INVALID_ARGUMENTS;
  return {
    cost: range ? await costOfProblem(db, repair, range, now) : null,
    argumentFaults: isAboutArguments ? await readArgumentFaults(db, failuresOf(targetOf(repair), range)) : null,
    schemaChanges: repair.schemaChanges,
  };
}

const quote = (text: string): string => inlineCode(text, 80);

function nextSteps({ cost }: CostPart): string {
  if (!cost) return "";
  const notes: Record<string, string> = {
    went_round: cost.otherTools.map(({ tool, cases }) => `${formatCount(cases)} by ${quote(tool)}`).join(", "),
    looped: describeLoops(cost.loops),
  };
  const lines = cost.outcomes
    .filter(({ cases }) => cases > 0)
    .map((one) => {
      const note = notes[one.outcome] ? ` (${notes[one.outcome]})` : "";
      const effort = `calls ${formatMedian(one, "calls")}, time ${formatMedian(one, "durationMs")}, tokens ${formatMedian(one, "tokens")}`;
      return `**${OUTCOME_NAMES[one.outcome]}:** ${formatCount(one.cases)} of ${counted(one.share.of, "known case")}${note}. Median ${effort}.`;
    });
  return paragraphs(describeSample(cost), bullets([...lines, ...describeGaps(cost)]), describeRot(cost));
}

function atFault({ argumentFaults: faults, schemaChanges }: CostPart): string {
  const changes = schemaChanges
    .slice(-3)
    .map((one) => `${schemaChangeTitle(one, quote)}. ${schemaChangeEvidence(one)}`);
  if (!faults || faults.failures === 0) return paragraphs(...changes);
  const fields = faults.fields
    .slice(0, ROWS_SHOWN)
    .map(({ tool, field, fault, failures, sessions, models: [most] }) => {
      const by = most ? `, ${formatCount(most.failures)} of them by ${quote(most.model)}` : "";
      return `${quote(field)} of ${quote(tool)} ${FAULT_NAMES[fault]}: ${counted(failures, "failure")} in ${counted(sessions, "session")}${by}`;
    });
  const models = faults.models
    .slice(0, ROWS_SHOWN)
    .map(({ model, tool, rate }) => `${quote(model)} is refused in ${formatEstimate(rate)} calls of ${quote(tool)}`);
  return paragraphs(...changes, describeFieldSample(faults), bullets([...fields, ...models]));
}

export function costSections(part: CostPart): Record<string, string> {
  return { "Fields and models at fault": atFault(part), "What the agent did next": nextSteps(part) };
}
