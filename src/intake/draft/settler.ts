import { warningText } from "../../model/intake-warning.ts";
import { HistoryShortener } from "../../sdk/exchange/shorten.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { type Cells, editRows } from "../../store/blocks.ts";
import type { Block } from "../../store/encode-rows.ts";
import type { SetAside } from "../../store/refused-events.ts";
import type { Warning } from "../clock-correction.ts";
import type { FailureGroups } from "../failure-groups.ts";
import type { IntakeWarnings } from "../intake-warnings.ts";
import type { Draft } from "./drafter.ts";

export interface SettlerParts {
  groups: FailureGroups;
  warnings: IntakeWarnings;
  setAside: SetAside;
}

/** Adds to drafts what depends on earlier events. A process has one, on its main thread. */
export class Settler {
  readonly #parts: SettlerParts;
  readonly #histories = new HistoryShortener();

  constructor(parts: SettlerParts) {
    this.#parts = parts;
  }

  settle({ blocks, unsettled }: Draft, receivedAt: number): Block[] {
    return blocks.map((block) =>
      editRows(block, unsettled[block.table], (row) =>
        block.table === "tool_calls" ? this.#parts.groups.place(row, receivedAt) : this.#shortenHistory(row),
      ),
    );
  }

  /** Counts what one request's drafts left out, and gives what its sender is to be warned of. */
  report(drafts: readonly Draft[]): Warning[] {
    if (drafts.every(({ refusals, folds }) => refusals.length + folds.length === 0)) return [];
    const { warnings, setAside } = this.#parts;
    // With no rows to keep, this only counts and logs.
    void setAside(drafts.flatMap(({ refusals }) => refusals));
    const folds = drafts.flatMap((draft) => draft.folds);
    return groupBy(folds, ({ kind }) => kind).map((own) => {
      const count = sumOf(own, (one) => one.count);
      return { index: own[0].firstIndex, reason: warningText(warnings.noteFolded(own[0].kind, count)) };
    });
  }

  #shortenHistory({ get, set }: Cells): void {
    set("digests", JSON.stringify(this.#histories.shorten(get("sessionId"), get("id"), JSON.parse(get("digests")))));
  }
}
