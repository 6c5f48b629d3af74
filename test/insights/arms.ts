import { METRIC_NAMES, SIGNAL_NAMES } from "../../src/model/experiment.ts";
import { momentsOf } from "../../src/shared/estimate.ts";

/** One tool's calls in a session. `bugs` and `hidden` are among the `failures`. */
export interface Use {
  tool: string;
  calls: number;
  failures: number;
  bugs?: number;
  group?: string;
  hidden?: number;
  empty?: number;
}
export interface Session {
  uses: Use[];
  cost?: number;
  kept?: number;
  /** How many such sessions its user has. */
  repeats?: number;
}

/** An arm as the store would give it. */
export function observed(variant: string, sessions: Session[]) {
  const ratios: Record<string, [number, number][]> = {};
  const tools = new Map<string, [number, number][]>();
  const groups = new Map();
  for (const { uses, cost, kept, repeats = 1 } of sessions) {
    const total = (field) => uses.reduce((sum, use) => sum + (use[field] ?? 0), 0);
    const [calls, failures, bugs] = [total("calls"), total("failures"), total("bugs")];
    const own = {
      tool_error_rate: [failures, calls],
      unknown_error_rate: [bugs, calls],
      keep_rate: [kept ?? 0, Number(kept !== undefined)],
      cost: [cost ?? 0, Number(cost !== undefined)],
      tool_calls: [calls, 1],
      sessions_per_unit: [repeats, 1],
      successful_calls: [calls - failures, 1],
      expected_error_rate: [failures - bugs, calls],
      hidden_failure_rate: [total("hidden"), calls],
      empty_result_rate: [total("empty"), uses.some(({ empty }) => empty !== undefined) ? calls - failures : 0],
    };
    for (const name in own) {
      ratios[name] ??= [];
      ratios[name].push(own[name]);
    }
    for (const { tool, calls, failures, bugs, group = `${tool} crashed` } of uses) {
      if (!tools.has(tool)) tools.set(tool, []);
      tools.get(tool).push([failures, calls]);
      const seen = groups.get(group) ?? { id: group, title: group, calls: 0, units: 0 };
      if (bugs) groups.set(group, { ...seen, calls: seen.calls + bugs, units: seen.units + 1 });
    }
  }
  const each = (names, change = (ratio) => ratio) =>
    Object.fromEntries(names.map((name) => [name, momentsOf((ratios[name] ?? []).map(change))]));
  return {
    variant,
    units: sessions.length,
    sessions: sessions.length,
    unpricedSessions: 0,
    metrics: each(METRIC_NAMES),
    coverage: each(METRIC_NAMES, ([, x]) => [Number(x > 0), 1]),
    signals: each(SIGNAL_NAMES),
    slices: [...tools].map(([value, units]) => ({ dimension: "tool", value, errors: momentsOf(units) })),
    groups: [...groups.values()],
  };
}

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
