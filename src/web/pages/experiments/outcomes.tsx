import { GitCommitHorizontal, Smile } from "lucide-react";
import type { ReactNode } from "react";
import type { Satisfaction } from "../../../insights/satisfaction/schema.ts";
import type { KeepRateRow } from "../../../model/keep-rate.ts";
import { counted, formatDuration } from "../../../shared/format.ts";
import { SECOND_MS } from "../../../shared/time.ts";
import type { Params } from "../../api/client.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Badge } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ShareCell } from "../../ui/share.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";

const modelName = (model: string | null): string => model ?? "All models";

function keepRateColumn(rows: readonly KeepRateRow[], afterSeconds: number): Column<string | null> {
  return {
    heading: `After ${formatDuration(afterSeconds * SECOND_MS)}`,
    kind: "number",
    cell(model) {
      const row = rows.find((one) => one.model === model && one.afterSeconds === afterSeconds);
      if (!row) return "–";
      return (
        <>
          <ShareCell {...row.keepRate} />
          {model === null && (
            <p className="note">
              {counted(row.pendingChanges, "change")} not yet due
              {row.uncheckedChanges > 0 && `, ${row.uncheckedChanges} to check`}
            </p>
          )}
        </>
      );
    },
  };
}

export function KeepRate({ scope }: { scope: Params }): ReactNode {
  const listed = useApi<{ keepRate: KeepRateRow[] }>("keep-rate", scope, SLOW_REFRESH_MS);
  const empty = (
    <Empty icon={GitCommitHorizontal} title="No change of code has been recorded">
      The SDK records each change, and <code>toolnines keep-rate</code> checks what is left of it.
    </Empty>
  );
  return (
    <Card title="Keep Rate" note="Of the lines that the agent wrote, those still in the code" flush>
      <Loaded query={listed}>
        {({ keepRate }) => (
          <Table
            rows={[...new Set(keepRate.map(({ model }) => model))]}
            keyOf={(model) => model ?? ""}
            empty={empty}
            columns={[
              { heading: "Model", kind: "main", cell: modelName },
              ...[...new Set(keepRate.map(({ afterSeconds }) => afterSeconds))].map((after) =>
                keepRateColumn(keepRate, after),
              ),
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function SatisfactionCard({ scope }: { scope: Params }): ReactNode {
  const answer = useApi<Satisfaction>("satisfaction", scope, SLOW_REFRESH_MS);
  const empty = (
    <Empty icon={Smile} title="No message has a score">
      Set a judge model in the settings, or send your own score with each user message.
    </Empty>
  );
  const judge = answer.data?.judge;
  return (
    <Card
      title="Satisfaction"
      note={`From the user's next message${judge ? `, model-labelled by ${judge}` : ""}`}
      flush
    >
      <Loaded query={answer}>
        {({ scores, signals }) => (
          <>
            <Table
              rows={scores}
              keyOf={({ model, source }) => `${source} ${model}`}
              empty={empty}
              columns={[
                { heading: "Model", kind: "main", cell: ({ model }) => modelName(model) },
                {
                  heading: "Source",
                  cell: ({ source }) => <Badge>{source === "harness" ? "The harness" : "Model-labelled"}</Badge>,
                },
                { heading: "Score", kind: "number", cell: ({ score }) => <ShareCell {...score} /> },
              ]}
            />
            {Object.keys(signals).length > 0 && (
              <p className="card-foot note">
                {Object.entries(signals)
                  .map(([signal, count]) => `${inWords(signal)}: ${count}`)
                  .join(" · ")}
              </p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
