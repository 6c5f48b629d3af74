import { readInvalidArguments } from "../../insights/arguments/invalid-arguments.ts";
import { costsOfGroups, endOfRecords } from "../../insights/cost/cost.ts";
import { type GroupCost, type Outcome, outcomeSchema } from "../../model/cost.ts";
import { describeUnknown, formatMedian } from "../../model/cost-text.ts";
import type { InvalidArguments } from "../../model/invalid-arguments.ts";
import {
  describeFieldSample,
  FAULT_NAMES,
  schemaChangeEvidence,
  schemaChangeTitle,
} from "../../model/invalid-arguments-text.ts";
import { formatEstimate } from "../../shared/estimate.ts";
import { formatCount, truncate } from "../../shared/format.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { listGroups } from "../../store/groups.ts";
import { type Column, plain, shortTable } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const HEADINGS: Record<Outcome, string> = {
  recovered: "Recovered",
  went_round: "Went round",
  looped: "Looped",
  gave_up: "Gave up",
};

const count = <Row>(heading: string, of: (row: Row) => number): Column<Row> => ({
  heading,
  cell: (row) => formatCount(of(row)),
  alignRight: true,
});

const COLUMNS: readonly Column<GroupCost>[] = [
  ...outcomeSchema.options.map((name) =>
    count<GroupCost>(HEADINGS[name], ({ outcomes }) => outcomes.find(({ outcome }) => outcome === name)?.cases ?? 0),
  ),
  count("Not known", ({ unknown }) => sumOf(unknown, ({ cases }) => cases)),
  { heading: "Calls", cell: ({ perCase }) => formatMedian(perCase, "calls"), alignRight: true },
  { heading: "Time", cell: ({ perCase }) => formatMedian(perCase, "durationMs"), alignRight: true },
  { heading: "Tokens", cell: ({ perCase }) => formatMedian(perCase, "tokens"), alignRight: true },
  { heading: "Error", cell: ({ tool, title }) => truncate(`${tool}: ${title}`, 56) },
];

function describeCosts(costs: readonly GroupCost[]): string {
  const followed = costs.filter((cost) => cost.followed.cases > 0);
  if (followed.length === 0) return "";
  const [read, all] = [sumOf(costs, (cost) => cost.followed.failures), sumOf(costs, ({ failures }) => failures)];
  const sample = read < all ? `, from ${formatCount(read)} of ${formatCount(all)} failures` : "";
  const unknown = groupBy(
    costs.flatMap((cost) => cost.unknown),
    ({ reason }) => reason,
  ).map((same) => ({ reason: same[0].reason, cases: sumOf(same, ({ cases }) => cases) }));
  const title = `What the agent did next: cases, and the median that one took${sample}`;
  const isAnyKnown = costs.some(({ perCase }) => perCase.calls.of > 0);
  const head = isAnyKnown ? shortTable(title, followed, COLUMNS) : "What the agent did next";
  return [head, ...describeUnknown(unknown).map((line) => `  ${line}`)].join("\n");
}

function describeArguments(found: InvalidArguments): string[] {
  const { fields, models, schemaChanges } = found;
  return [
    shortTable(`Invalid arguments, by field. ${describeFieldSample(found)}`, fields, [
      ...scopeColumn(fields),
      count("Count", ({ failures }) => failures),
      count("Sessions", ({ sessions }) => sessions),
      { heading: "Tool", cell: ({ tool }) => truncate(tool, 28) },
      { heading: "Fault", cell: ({ field, fault }) => `${truncate(field, 40)} ${FAULT_NAMES[fault]}` },
      {
        heading: "Most by",
        cell: ({ models: [most] }) => (most ? `${truncate(most.model, 32)} (${most.failures})` : ""),
      },
    ]),
    shortTable(
      "Invalid arguments, by model",
      models.filter(({ failures }) => failures > 0),
      [
        ...scopeColumn(models),
        { heading: "Share of calls", cell: ({ rate }) => formatEstimate(rate), alignRight: true },
        { heading: "Tool", cell: ({ tool }) => truncate(tool, 28) },
        { heading: "Model", cell: ({ model }) => truncate(model, 32) },
      ],
    ),
    ...schemaChanges.map((change) => `${plain(schemaChangeTitle(change))}\n  ${schemaChangeEvidence(change)}`),
  ];
}

export const costSection: Section = async ({ store: { db }, clock }) => {
  const costs = await costsOfGroups(db, await listGroups(db, ALL_TIME), ALL_TIME, await endOfRecords(db, clock()));
  const invalidArguments = await readInvalidArguments(db, ALL_TIME);
  return {
    data: { costs, invalidArguments },
    text: () => [describeCosts(costs), ...describeArguments(invalidArguments)].filter(Boolean).join("\n\n"),
  };
};
