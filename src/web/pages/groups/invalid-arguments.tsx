import type { ReactNode } from "react";
import type { InvalidArguments } from "../../../model/invalid-arguments.ts";
import {
  describeFieldSample,
  FAULT_NAMES,
  schemaChangeEvidence,
  schemaChangeTitle,
} from "../../../model/invalid-arguments-text.ts";
import { formatCount } from "../../../shared/format.ts";
import type { Params } from "../../api/client.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Card } from "../../ui/card.tsx";
import { ShareCell } from "../../ui/share.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";

const ROWS_SHOWN = 8;

function fieldCell({ field, fault, models }: InvalidArguments["fields"][number]): ReactNode {
  return (
    <>
      <span className="title">
        <code>{field}</code> {FAULT_NAMES[fault]}
      </span>
      <p className="note clip">
        {models.map(({ model, failures }) => `${formatCount(failures)} by ${model}`).join(", ")}
      </p>
    </>
  );
}

function Faults({ of: found }: { of: InvalidArguments }): ReactNode {
  if (found.failures === 0) return null;
  return (
    <Card title="Fields and models at fault" note={describeFieldSample(found)} flush>
      {found.schemaChanges.map((change) => (
        <div key={JSON.stringify([change.service, change.environment, change.version])} className="card-body">
          <b>{schemaChangeTitle(change)}</b>
          <p className="note">{schemaChangeEvidence(change)}</p>
        </div>
      ))}
      <Table
        rows={found.fields.slice(0, ROWS_SHOWN)}
        keyOf={({ service, environment, field, fault }) => JSON.stringify([service, environment, field, fault])}
        columns={[
          { heading: "Field", kind: "main", cell: fieldCell },
          { heading: "Failures", kind: "number", cell: ({ failures }) => formatCount(failures) },
          { heading: "Sessions", kind: "number", cell: ({ sessions }) => formatCount(sessions) },
        ]}
      />
      <Table
        rows={found.models.slice(0, ROWS_SHOWN)}
        keyOf={({ service, environment, model }) => JSON.stringify([service, environment, model])}
        columns={[
          { heading: "Model", kind: "main", cell: ({ model }) => model },
          { heading: "Failures", kind: "number", cell: ({ failures }) => formatCount(failures) },
          { heading: "Share of its calls", kind: "number", cell: ({ rate }) => <ShareCell {...rate} /> },
        ]}
      />
    </Card>
  );
}

/** For one tool, or one of its groups. */
export function FaultsCard({ asked }: { asked: Params }): ReactNode {
  return (
    <Loaded query={useApi<InvalidArguments>("invalid-arguments", asked, SLOW_REFRESH_MS)} height={0}>
      {(loaded) => <Faults of={loaded} />}
    </Loaded>
  );
}
