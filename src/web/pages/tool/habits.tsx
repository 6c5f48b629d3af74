import type { ReactNode } from "react";
import { habitBurstText, habitTimeText, type LearnedHabits } from "../../../model/habit.ts";
import { counted, formatCount, formatTime } from "../../../shared/format.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Card } from "../../ui/card.tsx";
import { Table } from "../../ui/table.tsx";
import { useUnfilteredNote } from "../../view/unfiltered-note.ts";
import { useView } from "../../view/view.ts";

/** Nothing, for a tool without habits. */
export function Habits({ tool }: { tool: string }): ReactNode {
  const { service, environment, model } = useView().filter;
  const { data } = useApi<LearnedHabits>("habits", { service, environment, model, tool }, SLOW_REFRESH_MS);
  const unfiltered = useUnfilteredNote() ?? "";
  if (!data?.asOf || data.habits.length === 0) return null;
  const hasScopes = new Set(data.habits.map((habit) => `${habit.service}/${habit.environment}`)).size > 1;
  return (
    <Card
      title="Habits"
      note={`Bursts like these raise no alert; a higher or longer one does. Counts are for the 7 days up to ${formatTime(data.asOf)}. ${unfiltered}`}
      flush
    >
      <Table
        rows={data.habits}
        keyOf={(habit) =>
          JSON.stringify([habit.service, habit.environment, habit.tool, habit.errorClass, habit.bursts[0]])
        }
        columns={[
          {
            heading: "Error",
            kind: "main",
            cell: (habit) =>
              [
                habit.errorClass,
                habit.tool === null && "in all tools together",
                habit.model !== null && `on ${habit.model}`,
                hasScopes && `(${habit.service}, ${habit.environment})`,
              ]
                .filter(Boolean)
                .join(" "),
          },
          { heading: "When", cell: habitTimeText },
          { heading: "A burst", cell: habitBurstText },
          {
            heading: "Bursts",
            kind: "number",
            optional: true,
            cell: ({ bursts, calls }) => `${formatCount(bursts.length)}, with ${counted(calls, "call")}`,
          },
          { heading: "Extra failures", kind: "number", cell: ({ extraFailures }) => formatCount(extraFailures) },
        ]}
      />
    </Card>
  );
}
