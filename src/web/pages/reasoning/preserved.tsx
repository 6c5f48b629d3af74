import { BrainCircuit, CircleCheck, CircleDashed, OctagonAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import type { PreservedReasoning, ReasoningLoss } from "../../../store/reasoning.ts";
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

function stateOf(row: PreservedReasoning): ReactNode {
  const { lost, calls, cannotTell, latestLoss } = row;
  if (latestLoss)
    return (
      <>
        <Badge tone="bad" icon={OctagonAlert}>
          {formatCount(lost)} lost
        </Badge>
        <StepLink {...latestLoss}>Latest step</StepLink>
        <ViewLink to="/reasoning" params={releaseParams(row)}>
          Its losses
        </ViewLink>
      </>
    );
  if (calls > 0 && cannotTell > 0) return <Badge icon={CircleDashed}>Partly checked</Badge>;
  return calls > 0 ? (
    <Badge tone="good" icon={CircleCheck}>
      Intact
    </Badge>
  ) : (
    <Badge icon={CircleDashed}>Cannot tell</Badge>
  );
}

function usePreserved(filter: Params): Query<Listed<"preserved", PreservedReasoning>> {
  return useApi("reasoning/preserved", { ...filter, ...ALL_RELEASES });
}

export function Preserved({ filter }: { filter: Params }): ReactNode {
  const listed = usePreserved(filter);
  const empty = (
    <Empty icon={BrainCircuit} title="No request could be checked for reasoning">
      Send a reasoning model's calls through the SDK, or as <code>model_exchange</code> events with the request and the
      response. Transcripts and OpenTelemetry do not hold what was sent.
    </Empty>
  );
  return (
    <Card
      title="Reasoning handed back"
      note="Requests that returned the model's earlier reasoning whole, the worst first"
      flush
    >
      <Loaded query={listed}>
        {({ preserved }) => (
          <FirstRows rows={withNewestShown(preserved)} limit={RELEASES_SHOWN}>
            {(rows) => (
              <Table
                rows={rows}
                keyOf={releaseKey}
                empty={empty}
                columns={[
                  { heading: "Model", kind: "main", cell: (row) => <ReleaseName {...row}>{stateOf(row)}</ReleaseName> },
                  {
                    heading: "Preserved",
                    kind: "number",
                    cell: ({ share, calls }) => <ShareCell {...share} value={share.rate} of={calls} />,
                  },
                  {
                    heading: "Sessions",
                    kind: "number",
                    optional: true,
                    cell: ({ sessions }) => formatCount(sessions),
                  },
                  {
                    heading: "Cannot tell",
                    kind: "number",
                    optional: true,
                    cell: ({ cannotTell }) => formatCount(cannotTell),
                  },
                  {
                    heading: "Turns left out",
                    kind: "number",
                    optional: true,
                    cell: (row) => formatCount(row.earlierTurnsOmitted),
                  },
                ]}
              />
            )}
          </FirstRows>
        )}
      </Loaded>
    </Card>
  );
}

export function useLosses(filter: Params, limit = FAULTS_SHOWN): Query<Listed<"reasoning", ReasoningLoss>> {
  return useApi("reasoning", { ...filter, limit });
}

function NoLosses({ filter }: { filter: Params }): ReactNode {
  const rows = usePreserved(filter).data?.preserved;
  return <NoFaults checked={rows && sumOf(rows, ({ calls }) => calls)} />;
}

export function Losses({
  filter,
  title = "Latest losses of reasoning",
}: {
  filter: Params;
  title?: string;
}): ReactNode {
  const [limit, showMore] = useFaultLimit();
  const listed = useLosses(filter, limit);
  return (
    <Card title={title} flush>
      <Loaded query={listed}>
        {({ reasoning, nextOffset }) => (
          <FaultList
            faults={reasoning.map((loss) => ({
              ...loss,
              badge: <Badge tone="bad">{inWords(loss.kind)}</Badge>,
              origin: loss.stepEventId ? `, which owed the reasoning of ${loss.stepEventId}` : "",
            }))}
            empty={<NoLosses filter={filter} />}
            showMore={nextOffset === null ? undefined : showMore}
          />
        )}
      </Loaded>
    </Card>
  );
}
