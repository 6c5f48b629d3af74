import { formatShare } from "../../insights/format.ts";
import type { Satisfaction } from "../../insights/satisfaction/schema.ts";
import type { KeepRateRow } from "../../model/keep-rate.ts";
import { formatInterval } from "../../shared/estimate.ts";
import { counted, formatCount, formatDuration, truncate } from "../../shared/format.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { plain, table } from "../output.ts";

const MODEL = { heading: "Model", cell: ({ model }: { model: string | null }) => truncate(model ?? "all", 28) };

/** The row for all models says nothing more when there is only one. */
function withoutRepeats<Row extends { model: string | null }>(rows: readonly Row[]): readonly Row[] {
  return new Set(rows.map(({ model }) => model)).size === 2 ? rows.filter(({ model }) => model !== null) : rows;
}

export function describeKeepRate(rows: readonly KeepRateRow[]): string {
  if (rows.length === 0) return "";
  return [
    "Keep Rate: the agent's lines still in the code",
    table<KeepRateRow>(withoutRepeats(rows), [
      MODEL,
      { heading: "After", cell: ({ afterSeconds }) => formatDuration(afterSeconds * SECOND_MS) },
      { heading: "Kept", cell: ({ keepRate }) => formatShare(keepRate.value), alignRight: true },
      { heading: "95% interval", cell: ({ keepRate }) => formatInterval(keepRate) },
      { heading: "Lines", cell: ({ keepRate }) => formatCount(keepRate.of), alignRight: true },
      { heading: "Changes checked", cell: (row) => formatCount(row.checkedChanges), alignRight: true },
      { heading: "Due", cell: (row) => formatCount(row.uncheckedChanges), alignRight: true },
      { heading: "Pending", cell: (row) => formatCount(row.pendingChanges), alignRight: true },
    ]),
  ].join("\n");
}

export function describeSatisfaction({ judge, messages, waiting, scores, signals }: Satisfaction): string {
  if (messages === 0) return "";
  const queue = waiting > 0 ? ` ${counted(waiting, "message is", "messages are")} not judged yet.` : "";
  if (scores.length === 0) {
    const why = judge ? queue : " To have a model judge them, set TOOLNINES_JUDGE_URL and TOOLNINES_JUDGE_MODEL.";
    return `Satisfaction: no score yet for ${counted(messages, "user message")}.${why}`;
  }
  const seen = Object.entries(signals)
    .sort(([, a], [, b]) => b - a)
    .map(([signal, count]) => `${formatCount(count)} ${signal.replaceAll("_", " ")}`);
  return [
    `Satisfaction, from ${counted(messages, "user message")}.${queue}`,
    table<Satisfaction["scores"][number]>(withoutRepeats(scores), [
      MODEL,
      { heading: "Source", cell: ({ source }) => source },
      { heading: "Score", cell: ({ score }) => formatShare(score.value), alignRight: true },
      { heading: "95% interval", cell: ({ score }) => formatInterval(score) },
      { heading: "Messages", cell: ({ score }) => formatCount(score.of), alignRight: true },
    ]),
    ...(seen.length > 0 ? [plain(`  Model-labelled signals: ${seen.join(", ")}.`)] : []),
  ].join("\n");
}
