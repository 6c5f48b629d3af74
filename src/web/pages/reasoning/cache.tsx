import { DatabaseZap } from "lucide-react";
import type { ReactNode } from "react";
import { formatUsd } from "../../../insights/format.ts";
import { partOf } from "../../../insights/spend/coverage.ts";
import { CACHE_CAUSES } from "../../../model/reasoning.ts";
import { counted, formatCompact, formatCount, formatPercent } from "../../../shared/format.ts";
import { groupBy, sumOf } from "../../../shared/group-by.ts";
import type { CacheBreak, CacheHealth } from "../../../store/cache.ts";
import type { Params } from "../../api/client.ts";
import { type Listed, type Query, useApi } from "../../api/use-api.ts";
import { Badge } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { FirstRows } from "../../ui/first-rows.tsx";
import { inWords } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { ShareCell } from "../../ui/share.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { FAULTS_SHOWN, FaultList, NoFaults, StepLink, useFaultLimit } from "./faults.tsx";
import { ALL_RELEASES, ReleaseName, releaseKey, releaseParams } from "./release.tsx";
import { RELEASES_SHOWN, withNewestShown } from "./release-order.ts";

type Causes = Readonly<CacheHealth["causes"]>;

function useCacheHealth(filter: Params): Query<Listed<"cache", CacheHealth>> {
  return useApi("cache", { ...filter, ...ALL_RELEASES });
}

function ReleaseCauses(row: CacheHealth): ReactNode {
  return (
    <>
      <ReleaseName {...row} />
      {row.causes.map(({ cause, share, lostUsd, latest }) => (
        <p key={cause}>
          <StepLink {...latest}>{inWords(CACHE_CAUSES[cause])}</StepLink>{" "}
          <span className="note">
            {formatPercent(share)}
            {lostUsd !== null && ` · ${formatUsd(lostUsd)}`}
          </span>
        </p>
      ))}
      {row.causes.length > 0 && (
        <p className="note">
          <ViewLink to="/reasoning" params={releaseParams(row)}>
            Its breaks
          </ViewLink>
        </p>
      )}
    </>
  );
}

function BreakCost({ causes }: { causes: Causes }): ReactNode {
  const [calls, priced] = [sumOf(causes, (each) => each.calls), sumOf(causes, (each) => each.pricedCalls)];
  if (calls === 0) return "–";
  return (
    <>
      <b>{formatUsd(priced > 0 ? sumOf(causes, ({ lostUsd }) => lostUsd ?? 0) : null)}</b>
      <p className="note">{partOf(priced || calls, calls, "break")}</p>
    </>
  );
}

export function Cache({ filter }: { filter: Params }): ReactNode {
  const listed = useCacheHealth(filter);
  const empty = (
    <Empty icon={DatabaseZap} title="No model call reported its use of the cache in this range">
      Send <code>model_call</code> events with a <code>sessionId</code>, <code>usage.inputTokens</code> and{" "}
      <code>usage.cachedInputTokens</code>, even when that is 0.
    </Empty>
  );
  return (
    <>
      <Card title="Prompt cache" note="Over the calls that gave a cache count, those that lost the most first" flush>
        <Loaded query={listed}>
          {({ cache }) => (
            <FirstRows rows={withNewestShown(cache)} limit={RELEASES_SHOWN}>
              {(rows) => (
                <Table
                  rows={rows}
                  keyOf={releaseKey}
                  empty={empty}
                  columns={[
                    { heading: "Model", kind: "main", cell: ReleaseCauses },
                    {
                      heading: "Hit rate",
                      kind: "number",
                      cell: ({ hitRate }) => <ShareCell {...hitRate} value={hitRate.rate} />,
                    },
                    {
                      heading: "Cold misses",
                      kind: "number",
                      optional: true,
                      cell: ({ coldMissRate, expectedHits }) => (
                        <ShareCell {...coldMissRate} value={coldMissRate.rate} of={expectedHits} />
                      ),
                    },
                    {
                      heading: "Tokens lost",
                      kind: "number",
                      optional: true,
                      cell: (row) => (row.expectedHits > 0 ? formatCompact(row.lostTokens) : "–"),
                    },
                    { heading: "Cost", kind: "number", cell: BreakCost },
                    { heading: "Calls", kind: "number", optional: true, cell: ({ calls }) => formatCount(calls) },
                  ]}
                />
              )}
            </FirstRows>
          )}
        </Loaded>
      </Card>
      <Remedies causes={listed.data?.cache.flatMap(({ causes }) => causes) ?? []} />
    </>
  );
}

function Remedies({ causes }: { causes: Causes }): ReactNode {
  if (causes.length === 0) return null;
  const lostTo = (some: Causes): number => sumOf(some, ({ lostTokens }) => lostTokens);
  return (
    <Card
      title="What broke the cache"
      note="Each cause's share of the tokens lost, and what they cost beyond the cached price"
      flush
    >
      <Table
        rows={groupBy(causes, ({ cause }) => cause).sort((a, b) => lostTo(b) - lostTo(a))}
        keyOf={([{ cause }]) => cause}
        columns={[
          {
            heading: "Cause and remedy",
            kind: "main",
            cell: ([{ cause, remedy, latest }]) => (
              <>
                <StepLink {...latest} className="title">
                  {inWords(CACHE_CAUSES[cause])}
                </StepLink>
                <p className="note">{remedy}</p>
              </>
            ),
          },
          { heading: "Share", kind: "number", cell: (own) => formatPercent(lostTo(own) / lostTo(causes)) },
          { heading: "Cost", kind: "number", cell: (own) => <BreakCost causes={own} /> },
        ]}
      />
    </Card>
  );
}

export function useBreaks(filter: Params, limit = FAULTS_SHOWN): Query<Listed<"breaks", CacheBreak>> {
  return useApi("cache/breaks", { ...filter, limit });
}

function NoBreaks({ filter }: { filter: Params }): ReactNode {
  const rows = useCacheHealth(filter).data?.cache;
  return <NoFaults checked={rows && sumOf(rows, ({ expectedHits }) => expectedHits)} />;
}

export function Breaks({
  filter,
  title = "Latest breaks of the cache",
}: {
  filter: Params;
  title?: string;
}): ReactNode {
  const [limit, showMore] = useFaultLimit();
  const listed = useBreaks(filter, limit);
  return (
    <Card title={title} flush>
      <Loaded query={listed}>
        {({ breaks, nextOffset }) => (
          <FaultList
            faults={breaks.map(({ cause, lostTokens, lostUsd, inputTokens, previousEventId, ...call }) => ({
              ...call,
              badge: <Badge tone="warn">{inWords(CACHE_CAUSES[cause])}</Badge>,
              explanation:
                `${formatCount(lostTokens)} of ${counted(inputTokens, "input token")} should have come from the cache` +
                `${lostUsd === null ? "" : `, which cost ${formatUsd(lostUsd)} more`}.`,
              origin: `, which went on from ${previousEventId}`,
            }))}
            empty={<NoBreaks filter={filter} />}
            showMore={nextOffset === null ? undefined : showMore}
          />
        )}
      </Loaded>
    </Card>
  );
}
