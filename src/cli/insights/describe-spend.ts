import { formatUsd } from "../../insights/format.ts";
import { BILLING_LABELS, SOURCE_LABELS, type Spend } from "../../model/spend.ts";
import { counted, formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { type Column, plain, shortTable } from "../output.ts";

type Amount = Pick<Spend, "tokens" | "costUsd"> & { estimated?: boolean };

export function describeSpend(spend: Spend): string {
  if (spend.tokens === 0 && !spend.costUsd) return "";
  const amounts = (areTokensEstimated: boolean): Column<Amount>[] => [
    {
      heading: "Tokens",
      cell: ({ tokens, estimated }) => `${estimated && areTokensEstimated ? "~" : ""}${formatCompact(tokens)}`,
      alignRight: true,
    },
    {
      heading: "Cost",
      cell: ({ costUsd, estimated }) => `${estimated && costUsd !== null ? "~" : ""}${formatUsd(costUsd)}`,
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
    shortTable("", spend.byBilling, [
      { heading: "Billing type", cell: ({ type }) => BILLING_LABELS[type] },
      ...amounts(false),
    ]),
    shortTable("", spend.bySource, [{ heading: "Source (~ is an estimate)", cell: sourceName }, ...amounts(true)]),
    shortTable("", spend.byModel, [
      { heading: "Model", cell: ({ model }) => truncate(model, 36) },
      ...amounts(false),
      { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
      { heading: "Price", cell: ({ price }) => price },
    ]),
  ].join("\n\n");
}

function describeTotals({
  costUsd,
  tokens,
  calls,
  sessions,
  cacheHitRate,
  unpriced,
  callsWithoutUsage,
}: Spend): string {
  const cache = cacheHitRate === null ? "" : `; ${formatPercent(cacheHitRate)} of the input was cached`;
  return [
    `Spend: ${formatUsd(costUsd)} for ${formatCompact(tokens)} tokens, in ${counted(calls, "model call")} and ` +
      `${counted(sessions, "session")}${cache}.`,
    unpriced.calls > 0 &&
      plain(
        `No price is known for ${truncate(unpriced.models.join(", "), 200)}, so the cost leaves out ` +
          `${formatCompact(unpriced.tokens)} tokens. Add it under \`prices\` in the settings.`,
      ),
    callsWithoutUsage > 0 && `${counted(callsWithoutUsage, "call")} reported no usage.`,
  ]
    .filter(Boolean)
    .join("\n");
}
