import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatUsd } from "../../../insights/format.ts";
import { BILLING_LABELS, SOURCE_LABELS, type Spend } from "../../../model/spend.ts";
import { counted, formatCompact, formatCount, formatPercent } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import { DAY_MS } from "../../../shared/time.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { seriesStyle } from "../../charts/colors.ts";
import { reader } from "../../charts/points.ts";
import { TimeChart } from "../../charts/time-chart.tsx";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Badge, Meter } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { formatEstimate } from "../../ui/share.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";

const PRICES = { reported: "Reported", settings: "Your table", bundled: "Bundled list", none: "None" };
/** A shorter range holds too few whole days for a line. */
const MIN_CHART_MS = 3 * DAY_MS;
const MAX_PARTS = 12;

export function SpendPage(): ReactNode {
  const { scope, labels, get } = useView();
  const answer = useApi<Spend>("spend", { ...scope, model: get("model"), label: labels }, SLOW_REFRESH_MS);
  return (
    <Page title="Spend" filters={[...SCOPE_FILTERS, "model", "label"]}>
      <Loaded query={answer} height={480}>
        {(spend) => (spend.calls > 0 ? <Breakdown {...spend} /> : <NoCalls title="No model calls in this range" />)}
      </Loaded>
    </Page>
  );
}

function Breakdown(spend: Spend): ReactNode {
  const { calls, sessions, tokens, costUsd, unpriced, callsWithoutUsage, bySource, byBilling } = spend;
  const sources = bySource.map((row) => ({
    ...row,
    name: row.tool === null ? SOURCE_LABELS[row.source] : `Results of ${row.tool}`,
  }));
  return (
    <>
      {unpriced.calls > 0 && (
        <p className="callout warn">
          <TriangleAlert size={14} />
          No price is known for {unpriced.models.join(", ")}, so the costs leave out {counted(unpriced.calls, "call")}{" "}
          and {formatCompact(unpriced.tokens)} tokens.
        </p>
      )}
      <Stats>
        <Stat label="Cost" basis={counted(calls - unpriced.calls, "model call")}>
          {formatUsd(costUsd)}
        </Stat>
        <Stat label="Per session" basis={counted(sessions, "session")}>
          {formatUsd(costUsd === null ? null : costUsd / sessions)}
        </Stat>
        <Stat
          label="Tokens"
          basis={callsWithoutUsage > 0 ? `${counted(callsWithoutUsage, "call")} gave no usage` : "Input and output"}
        >
          {formatCompact(tokens)}
        </Stat>
        <Stat
          label="Cache hit rate"
          basis={`Of ${formatCompact(sumOf(spend.byModel, ({ inputTokens }) => inputTokens))} input tokens`}
        >
          {formatEstimate(spend.cacheHitRate)}
        </Stat>
      </Stats>
      <div className="columns">
        <Split
          title="By context source"
          note={`Worked out from ${counted(spend.sourceSampleCalls, "call")}`}
          rows={sources}
        />
        <div className="stack">
          <Split
            title="By billing type"
            note="As providers charge for it"
            rows={byBilling.map((row) => ({ ...row, name: BILLING_LABELS[row.type] }))}
          />
          <ByDay {...spend} />
        </div>
      </div>
      <Card title="By model" flush>
        <Table
          rows={spend.byModel}
          keyOf={({ model }) => model}
          columns={[
            { heading: "Model", kind: "main", cell: ({ model }) => model },
            { heading: "Price from", optional: true, cell: ({ price }) => <Badge>{PRICES[price]}</Badge> },
            { heading: "Calls", kind: "number", cell: (row) => formatCount(row.calls) },
            { heading: "Input", kind: "number", optional: true, cell: (row) => formatCompact(row.inputTokens) },
            { heading: "Cached", kind: "number", optional: true, cell: (row) => formatCompact(row.cachedInputTokens) },
            { heading: "Output", kind: "number", optional: true, cell: (row) => formatCompact(row.outputTokens) },
            { heading: "Reasoning", kind: "number", optional: true, cell: (row) => formatCompact(row.reasoningTokens) },
            { heading: "Cost", kind: "number", cell: (row) => <b>{formatUsd(row.costUsd)}</b> },
          ]}
        />
      </Card>
    </>
  );
}

function ByDay({ byDay, costUsd }: Spend): ReactNode {
  const { range, zoom } = useView();
  if (range.to - range.from < MIN_CHART_MS) return null;
  const days = byDay.map((day) => ({ ...day, time: day.day }));
  const amount = reader(days, (day) => (costUsd === null ? day.tokens : day.costUsd));
  const calls = reader(days, (day) => day.calls);
  const name = costUsd === null ? "Tokens per day" : "Cost per day";
  return (
    <Card title={name} note="The first and the last day may be partial">
      <TimeChart
        label={name}
        range={{ ...range, stepMs: DAY_MS }}
        curves={[{ name, ...seriesStyle(0), filled: true, at: (time) => (calls(time) ? amount(time) : 0) }]}
        format={costUsd === null ? formatCompact : formatUsd}
        basis={(time) => counted(calls(time) ?? 0, "model call")}
        onZoom={zoom}
        height={160}
      />
    </Card>
  );
}

type Part = Pick<Spend["byBilling"][number], "tokens" | "costUsd" | "estimated"> & { name: string };

function Split({ title, note, rows }: { title: string; note: string; rows: readonly Part[] }): ReactNode {
  const isPriced = rows.some(({ costUsd }) => costUsd);
  const weight = ({ costUsd, tokens }: Part): number => (isPriced ? (costUsd ?? 0) : tokens);
  const parts = rows.filter(({ tokens }) => tokens > 0).sort((a, b) => weight(b) - weight(a));
  const rest = parts.slice(MAX_PARTS);
  const [total, most] = [sumOf(parts, weight), Math.max(...parts.map(weight))];
  return (
    <Card title={title} note={parts.some(({ estimated }) => estimated) ? `${note}. ≈ marks an estimate.` : note}>
      <div className="shares">
        {parts.slice(0, MAX_PARTS).map((part) => (
          <div key={part.name}>
            <span className="clip">{part.name}</span>
            <span className="note">
              {formatCompact(part.tokens)} tokens · {formatPercent(weight(part) / total)}
            </span>
            <b>
              {part.estimated && "≈ "}
              {formatUsd(part.costUsd)}
            </b>
            <Meter share={weight(part) / most} />
          </div>
        ))}
        {rest.length > 0 && (
          <p className="note">
            {counted(rest.length, "smaller source")}: {formatPercent(sumOf(rest, weight) / total)}
          </p>
        )}
      </div>
    </Card>
  );
}
