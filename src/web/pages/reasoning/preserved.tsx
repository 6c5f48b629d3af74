import { BrainCircuit, CircleCheck, CircleDashed, OctagonAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "../../../shared/format.ts";
import type { PreservedReasoning, ReasoningLoss } from "../../../store/reasoning.ts";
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

function stateOf({ lost, calls }: PreservedReasoning): ReactNode {
  if (lost > 0)
    return (
      <Badge tone="bad" icon={OctagonAlert}>
        {formatCount(lost)} lost
      </Badge>
    );
  return calls > 0 ? (
    <Badge tone="good" icon={CircleCheck}>
      Intact
    </Badge>
  ) : (
    <Badge icon={CircleDashed}>Cannot tell</Badge>
  );
}

export function Preserved({ filter }: { filter: Params }): ReactNode {
  const listed = useApi<Listed<"preserved", PreservedReasoning>>("reasoning/preserved", { ...filter, limit: 25 });
  const empty = (
    <Empty icon={BrainCircuit} title="No request owed reasoning in this range">
      This check needs model calls from the SDK, or <code>model_exchange</code> events.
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
          <Table
            rows={preserved}
            keyOf={releaseKey}
            empty={empty}
            columns={[
              { heading: "Model", kind: "main", cell: (row) => <ReleaseName {...row}>{stateOf(row)}</ReleaseName> },
              {
                heading: "Preserved",
                kind: "number",
                cell: ({ share, calls }) => <ShareCell {...share} value={share.rate} of={calls} />,
              },
              { heading: "Sessions", kind: "number", optional: true, cell: ({ sessions }) => formatCount(sessions) },
              {
                heading: "Cannot tell",
                kind: "number",
                optional: true,
                cell: ({ cannotTell }) => formatCount(cannotTell),
              },
              {
                heading: "Earlier turns left out",
                kind: "number",
                optional: true,
                cell: (row) => formatCount(row.earlierTurnsOmitted),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function useLosses(filter: Params): Query<Listed<"reasoning", ReasoningLoss>> {
  return useApi("reasoning", { ...filter, limit: 6 });
}

export function Losses({ filter }: { filter: Params }): ReactNode {
  const listed = useLosses(filter);
  return (
    <Card title="Latest losses of reasoning" flush>
      <Loaded query={listed}>
        {({ reasoning }) => (
          <FaultList
            faults={reasoning.map((loss) => ({ ...loss, badge: <Badge tone="bad">{inWords(loss.kind)}</Badge> }))}
          />
        )}
      </Loaded>
    </Card>
  );
}
