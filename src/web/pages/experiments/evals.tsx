import { ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { MIN_TASKS_FOR_SIGNIFICANCE } from "../../../insights/evals/paired.ts";
import type { EvalComparison, EvalScore } from "../../../insights/evals/schema.ts";
import { counted, formatCount } from "../../../shared/format.ts";
import { IntervalPlot } from "../../charts/interval.tsx";
import { Card } from "../../ui/card.tsx";
import { formatEstimate, ShareCell } from "../../ui/share.tsx";
import { Empty } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { VERDICTS, VerdictBadge } from "./verdicts.tsx";

const MAX_REGRESSIONS_NAMED = 3;

function describe(comparison: EvalComparison): ReactNode {
  const { suite, experiment, variant, control, summary, largestRegressions, regressedTasks, unpairedTasks } =
    comparison;
  const regressed = largestRegressions.slice(0, MAX_REGRESSIONS_NAMED).map(({ task }) => task);
  const rest = regressedTasks > regressed.length ? `, and ${formatCount(regressedTasks - regressed.length)} more` : "";
  return (
    <>
      <p className="title">
        {suite}{" "}
        <span className="note">
          {experiment}: {variant} against {control}
        </span>
      </p>
      <p className="note">
        {summary} {regressed.length > 0 && `Fell most: ${regressed.join(", ")}${rest}.`}
        {unpairedTasks > 0 && ` Left out: ${counted(unpairedTasks, "task")} that only one side ran.`}
      </p>
    </>
  );
}

export function EvalComparisons({ comparisons }: { comparisons: readonly EvalComparison[] }): ReactNode {
  if (comparisons.length === 0) return null;
  const reach = Math.max(0.01, ...comparisons.flatMap(({ low, high }) => [-low, high])) * 1.1;
  return (
    <Card title="Offline evals" note="Paired task by task, with 95% intervals" flush>
      <Table
        rows={comparisons}
        keyOf={({ service, experiment, suite, variant }) => JSON.stringify([service, experiment, suite, variant])}
        columns={[
          { heading: "Suite", kind: "main", cell: describe },
          {
            heading: "Control",
            kind: "number",
            optional: true,
            cell: ({ controlScore }) => formatEstimate(controlScore),
          },
          { heading: "Variant", kind: "number", optional: true, cell: ({ score }) => formatEstimate(score) },
          {
            heading: "Difference",
            optional: true,
            cell: (one) => (
              <IntervalPlot {...one} value={one.difference} reach={reach} tone={VERDICTS[one.verdict].tone} />
            ),
          },
          {
            heading: "Verdict",
            cell: ({ verdict, tasks }) => (
              <>
                <VerdictBadge verdict={tasks < MIN_TASKS_FOR_SIGNIFICANCE ? "too_early" : verdict} />
                <p className="note">{counted(tasks, "task")}</p>
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}

export function NoEvals(): ReactNode {
  return (
    <Card title="Offline evals" flush>
      <Empty icon={ListChecks} title="No eval result has been sent">
        Send an <code>eval_result</code> event with <code>suite</code>, <code>task</code> and <code>passed</code> for
        each task. With a variant on it, it also guards that variant's verdict.
      </Empty>
    </Card>
  );
}

export function EvalScores({ scores }: { scores: readonly EvalScore[] }): ReactNode {
  if (scores.length === 0) return null;
  return (
    <Card title="Eval scores" note="The mean over each suite's tasks" flush>
      <Table
        rows={scores}
        keyOf={({ service, suite, model, harnessVersion }) => JSON.stringify([service, suite, model, harnessVersion])}
        columns={[
          { heading: "Suite", kind: "main", cell: ({ suite }) => suite },
          { heading: "Model", cell: ({ model }) => model },
          { heading: "Harness", optional: true, cell: ({ harnessVersion }) => harnessVersion || "–" },
          { heading: "Score", kind: "number", cell: (one) => <ShareCell {...one} value={one.score} of={one.tasks} /> },
        ]}
      />
    </Card>
  );
}
