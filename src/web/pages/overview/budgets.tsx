import type { ReactNode } from "react";
import type { ObjectiveStatus } from "../../../alerts/objectives.ts";
import { formatCompact, formatCount } from "../../../shared/format.ts";
import { formatNines } from "../../../shared/nines.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Meter, ScopeBadges } from "../../ui/badges.tsx";
import { Card, Stat } from "../../ui/card.tsx";
import { formatShare } from "../../ui/format.ts";
import { Table } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";

const LOW_BUDGET = 0.25;

/** Over their own periods, up to the end of the range. The one with the least left comes first. */
function useObjectives(): ObjectiveStatus[] {
  const { filter, range, now } = useView();
  const asked = { ...filter, from: undefined, to: range.to < now ? filter.to : undefined };
  const objectives =
    useApi<{ objectives: ObjectiveStatus[] }>("objectives", asked, SLOW_REFRESH_MS).data?.objectives ?? [];
  return objectives.toSorted((a, b) => a.budgetLeft - b.budgetLeft);
}

function Left(objective: ObjectiveStatus): ReactNode {
  const { budgetLeft } = objective;
  if (budgetLeft <= 0) {
    return (
      <>
        <b className="bad">None</b> <small className="muted">{(1 - budgetLeft).toFixed(1)}× spent</small>
      </>
    );
  }
  return (
    <>
      <b>{formatShare(budgetLeft)}</b> <Meter share={budgetLeft} tone={budgetLeft < LOW_BUDGET ? "warn" : "good"} />
    </>
  );
}

export function LeastBudget(): ReactNode {
  const [least, ...others] = useObjectives();
  if (!least) return null;
  return (
    <Stat
      label={others.length > 0 ? "Least error budget left" : "Error budget left"}
      basis={`${least.nines} nines over ${least.days} days, ${formatCompact(least.calls)} calls`}
    >
      <Left {...least} />
    </Stat>
  );
}

export function Budgets(): ReactNode {
  const objectives = useObjectives();
  if (objectives.length < 2) return null;
  const name = (one: ObjectiveStatus): ReactNode => (
    <>
      <p className="row">
        <span className="title">{one.name}</span> <ScopeBadges of={one} />
      </p>
      <p className="note">
        {[`${one.nines} nines over ${one.days} days`, one.classes.join(", "), one.tool, one.model]
          .filter(Boolean)
          .join(" · ")}
      </p>
    </>
  );
  return (
    <Card title="Objectives" flush>
      <Table
        rows={objectives}
        keyOf={({ name, service, environment }) => JSON.stringify([name, service, environment])}
        columns={[
          { heading: "Objective", kind: "main", cell: name },
          {
            heading: "Failed",
            kind: "number",
            optional: true,
            cell: ({ failures, calls }) => `${formatCount(failures)} of ${formatCount(calls)}`,
          },
          { heading: "Nines", kind: "number", optional: true, cell: ({ achieved }) => formatNines(achieved) },
          {
            heading: "Budget left",
            kind: "number",
            cell: Left,
          },
        ]}
      />
    </Card>
  );
}
