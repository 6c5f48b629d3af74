import { formatUsd } from "../../insights/format.ts";
import { describeGaps, describePriceList, formatCost, partOf } from "../../insights/spend/coverage.ts";
import { BILLING_LABELS, SOURCE_LABELS, type Spend } from "../../model/spend.ts";
import { counted, formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { type Column, plain, shortTable } from "../output.ts";

type Amount = Pick<Spend, "tokens" | "costUsd"> & { estimated?: boolean };

export function describeSpend(spend: Spend): string {
  if (spend.calls === 0) return "";
  const amounts = (areTokensEstimated: boolean): Column<Amount>[] => [
    {
      heading: "Tokens",
      cell: ({ tokens, estimated }) =>
        tokens === 0 ? "-" : `${estimated && areTokensEstimated ? "~" : ""}${formatCompact(tokens)}`,
      alignRight: true,
    },
    {
      heading: "Cost",
      cell: (row) => `${row.estimated && row.costUsd !== null ? "~" : ""}${formatCost(row)}`,
      alignRight: true,
    },
    {
      heading: "Share",
      cell: ({ costUsd }) => (costUsd !== null && spend.costUsd ? formatPercent(costUsd / spend.costUsd) : "-"),
      alignRight: true,
    },
  ];
  const sourceName = ({ source, tool }: Spend["bySource"][number]): string =>
    tool ? `Results of ${truncate(tool, 36)}` : SOURCE_LABELS[source];
  return [
    describeTotals(spend),
    shortTable(
      "",
      spend.byBilling.filter(({ tokens, costUsd }) => tokens > 0 || costUsd),
      [{ heading: "Billing type", cell: ({ type }) => BILLING_LABELS[type] }, ...amounts(false)],
    ),
    shortTable("", spend.bySource, [{ heading: "Source (~ is an estimate)", cell: sourceName }, ...amounts(true)]),
    shortTable("", spend.byModel, [
      { heading: "Model", cell: ({ model }) => truncate(model, 36) },
      ...amounts(false),
      { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
      { heading: "With a cost", cell: ({ callsWithCost }) => formatCount(callsWithCost), alignRight: true },
      { heading: "Price", cell: ({ price }) => price },
    ]),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describeTotals(spend: Spend): string {
  const { tokens, calls, sessions, cacheHitRate, costPerSessionUsd } = spend;
  const joiner = spend.callsWithCost === calls && spend.callsWithoutUsage === 0 ? "for" : "and";
  return [
    `Spend: ${formatCost(spend)}${tokens > 0 ? ` ${joiner} ${formatCompact(tokens)} tokens` : ""}, in ` +
      `${counted(calls, "model call")} and ${counted(sessions, "session")}.`,
    costPerSessionUsd !== null &&
      `${formatUsd(costPerSessionUsd)} a session, over the ${partOf(spend.sessionsWithCost, sessions, "session")} ` +
        "in which every call has a cost.",
    cacheHitRate !== null &&
      `${formatPercent(cacheHitRate)} of the input was cached, over ${partOf(spend.callsWithCacheCount, calls, "call")}.`,
    ...describeGaps(spend).map(plain),
    describePriceList(spend),
  ]
    .filter(Boolean)
    .join("\n");
}
