import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatUsd } from "../../../insights/format.ts";
import { describeGaps, describePriceList, formatCost, partOf } from "../../../insights/spend/coverage.ts";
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
import { ViewLink } from "../../ui/links.tsx";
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
        {(spend) =>
          spend.calls > 0 ? (
            <Breakdown {...spend} />
          ) : (
            <NoCalls title="No model calls in this range">
              Spend needs <code>model_call</code> events with their <code>usage</code> or <code>costUsd</code>. The SDK,
              OpenTelemetry and transcripts can each <ViewLink to="/setup">send them</ViewLink>.
            </NoCalls>
          )
        }
      </Loaded>
    </Page>
  );
}

function Breakdown(spend: Spend): ReactNode {
  const { calls, sessions, tokens, callsWithoutUsage, callsWithCacheCount, costPerSessionUsd, bySource, byBilling } =
    spend;
  const gaps = describeGaps(spend);
  const sources = bySource.map((row) => ({
    ...row,
    name: row.tool === null ? SOURCE_LABELS[row.source] : `Results of ${row.tool}`,
  }));
  return (
    <>
      {gaps.length > 0 && (
        <div className="callout warn">
          <TriangleAlert size={14} />
          <div className="stack tight">
            {gaps.map((gap) => (
              <p key={gap}>{gap}</p>
            ))}
          </div>
        </div>
      )}
      <Stats>
        <Stat label="Cost" basis={`Over ${partOf(spend.callsWithCost, calls, "model call")}`}>
          {formatCost(spend)}
        </Stat>
        <Stat
          label="Per session"
          basis={`Over the ${partOf(spend.sessionsWithCost, sessions, "session")} priced in full`}
        >
          {costPerSessionUsd === null ? "–" : formatUsd(costPerSessionUsd)}
        </Stat>
        <Stat label="Tokens" basis={`Over ${partOf(calls - callsWithoutUsage, calls, "model call")}`}>
          {callsWithoutUsage === calls ? "–" : formatCompact(tokens)}
        </Stat>
        <Stat
          label="Cache hit rate"
          basis={
            callsWithCacheCount > 0
              ? `Over ${partOf(callsWithCacheCount, calls, "model call")}`
              : "No call gave a cache count"
          }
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
      <Card title="By model" note={describePriceList(spend)} flush>
        <Table
          rows={spend.byModel}
          keyOf={({ model }) => model}
          columns={[
            { heading: "Model", kind: "main", cell: ModelName },
            { heading: "Price from", optional: true, cell: ({ price }) => <Badge>{PRICES[price]}</Badge> },
            { heading: "Calls", kind: "number", cell: (row) => formatCount(row.calls) },
            {
              heading: "Input",
              kind: "number",
              optional: true,
              cell: (row) => tokensOf(row.callsWithUsage, row.inputTokens),
            },
            {
              heading: "Cached",
              kind: "number",
              optional: true,
              cell: (row) => tokensOf(row.callsWithCacheCount, row.cachedInputTokens),
            },
            {
              heading: "Output",
              kind: "number",
              optional: true,
              cell: (row) => tokensOf(row.callsWithUsage, row.outputTokens),
            },
            {
              heading: "Reasoning",
              kind: "number",
              optional: true,
              cell: (row) => tokensOf(row.reasoningTokens, row.reasoningTokens),
            },
            { heading: "Cost", kind: "number", cell: ModelCost },
          ]}
        />
      </Card>
    </>
  );
}

type ModelSpend = Spend["byModel"][number];

const tokensOf = (reported: number, tokens: number): string => (reported > 0 ? formatCompact(tokens) : "–");

function ModelName({ model, listedAs }: ModelSpend): ReactNode {
  return (
    <>
      <ViewLink to="/sessions" params={{ model }} className="title wraps">
        {model}
      </ViewLink>
      {listedAs && !listedAs.endsWith(`/${model}`) && <p className="note wraps">Listed as {listedAs}</p>}
    </>
  );
}

function ModelCost(row: ModelSpend): ReactNode {
  return (
    <>
      <b>{formatCost(row)}</b>
      {row.costUsd !== null && row.callsWithCost < row.calls && (
        <p className="note">{partOf(row.callsWithCost, row.calls, "call")}</p>
      )}
    </>
  );
}

function ByDay({ byDay, costUsd }: Spend): ReactNode {
  const { range, zoom } = useView();
  if (range.to - range.from < MIN_CHART_MS) return null;
  const days = byDay.map((day) => ({ ...day, time: day.day }));
  const amount = reader(days, (day) => (costUsd === null ? day.tokens : day.costUsd));
  const calls = reader(days, (day) => day.calls);
  const costed = reader(days, (day) => (costUsd === null ? day.calls : day.callsWithCost));
  const name = costUsd === null ? "Tokens per day" : "Cost per day";
  return (
    <Card title={name} note="The first and the last day may be partial">
      <TimeChart
        label={name}
        range={{ ...range, stepMs: DAY_MS }}
        curves={[{ name, ...seriesStyle(0), filled: true, at: (time) => (calls(time) ? amount(time) : 0) }]}
        format={costUsd === null ? formatCompact : formatUsd}
        basis={(time) => partOf(costed(time) ?? 0, calls(time) ?? 0, "model call")}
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
  const parts = rows.filter(({ tokens, costUsd }) => tokens > 0 || costUsd).sort((a, b) => weight(b) - weight(a));
  if (parts.length === 0) return null;
  const rest = parts.slice(MAX_PARTS);
  const [total, most] = [sumOf(parts, weight), Math.max(...parts.map(weight))];
  return (
    <Card title={title} note={parts.some(({ estimated }) => estimated) ? `${note}. ≈ marks an estimate.` : note}>
      <div className="shares">
        {parts.slice(0, MAX_PARTS).map((part) => (
          <div key={part.name}>
            <span className="wraps">{part.name}</span>
            <span className="note">
              {part.tokens > 0 ? `${formatCompact(part.tokens)} tokens` : "No usage"}
              {(!isPriced || part.costUsd !== null) && ` · ${formatPercent(weight(part) / total)}`}
            </span>
            <b>
              {part.estimated && part.costUsd !== null && "≈ "}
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
