import { DatabaseZap } from "lucide-react";
import type { ReactNode } from "react";
import { CACHE_CAUSES } from "../../../model/reasoning.ts";
import { counted, formatCompact, formatCount } from "../../../shared/format.ts";
import type { CacheBreak, CacheHealth } from "../../../store/cache.ts";
import type { Params } from "../../api/client.ts";
import { type Listed, type Query, useApi } from "../../api/use-api.ts";
import { Badge } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ShareCell } from "../../ui/share.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { FaultList } from "./faults.tsx";
import { ReleaseName, releaseKey } from "./release.tsx";

function causesOf({ causes }: CacheHealth): ReactNode {
  if (causes.length === 0) return "–";
  return causes.slice(0, 2).map(({ cause, calls }) => (
    <p key={cause}>
      {inWords(CACHE_CAUSES[cause])} <span className="note">{counted(calls, "call")}</span>
    </p>
  ));
}

export function Cache({ filter }: { filter: Params }): ReactNode {
  const listed = useApi<Listed<"cache", CacheHealth>>("cache", { ...filter, limit: 25 });
  return (
    <Card title="Prompt cache" note="Input tokens read from the cache, those that lost the most first" flush>
      <Loaded query={listed}>
        {({ cache }) => (
          <Table
            rows={cache}
            keyOf={releaseKey}
            empty={<Empty icon={DatabaseZap} title="No model call reported its use of the cache in this range" />}
            columns={[
              { heading: "Model", kind: "main", cell: ReleaseName },
              { heading: "Broken by", optional: true, cell: causesOf },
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
                cell: ({ lostTokens }) => formatCompact(lostTokens),
              },
              { heading: "Calls", kind: "number", optional: true, cell: ({ calls }) => formatCount(calls) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function useBreaks(filter: Params): Query<Listed<"breaks", CacheBreak>> {
  return useApi("cache/breaks", { ...filter, limit: 6 });
}

export function Breaks({ filter }: { filter: Params }): ReactNode {
  const listed = useBreaks(filter);
  return (
    <Card title="Latest breaks of the cache" flush>
      <Loaded query={listed}>
        {({ breaks }) => (
          <FaultList
            faults={breaks.map(({ cause, lostTokens, inputTokens, ...call }) => ({
              ...call,
              badge: <Badge tone="warn">{inWords(CACHE_CAUSES[cause])}</Badge>,
              explanation: `${formatCount(lostTokens)} of ${counted(inputTokens, "input token")} should have come from the cache.`,
            }))}
          />
        )}
      </Loaded>
    </Card>
  );
}
