import { DEFAULT_SCOPE } from "../events/common.ts";
import type { Outcome } from "../events/outcomes.ts";
import type { CommonColumns, OtherEventRow } from "../store/rows.ts";
import type { RowParts } from "./row-parts.ts";
import { waitingText } from "./satisfaction-text.ts";

export function outcomeRow(event: Outcome, common: CommonColumns, parts: RowParts): OtherEventRow {
  return { table: "other_events", common, type: event.type, body: JSON.stringify(bodyOf(event, common, parts)) };
}

function bodyOf(event: Outcome, common: CommonColumns, { config, redact, identifiers }: RowParts): object {
  switch (event.type) {
    case "user_message":
      return {
        size: event.size ?? event.text?.length,
        opening: event.opening,
        score: event.satisfaction,
        text: waitingText(event, common, config.satisfaction, redact),
      };
    case "code_change": {
      const lines = event.files.reduce((sum, file) => sum + file.lines.length, 0);
      return { repository: redact(event.repository), saltId: event.saltId, lines, files: event.files };
    }
    case "code_check": {
      const { afterSeconds, lines, kept } = event;
      return { changeId: identifiers.event(event.changeId), afterSeconds, lines, kept };
    }
    case "eval_result":
      // Redacting a task's name could merge it with another, so it is treated as an id.
      return {
        suite: redact(event.suite ?? DEFAULT_SCOPE),
        task: identifiers.event(event.task),
        score: event.score ?? Number(event.passed),
      };
  }
}
