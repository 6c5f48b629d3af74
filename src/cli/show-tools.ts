import { labelNameOf } from "../model/label.ts";
import { formatCount } from "../shared/format.ts";
import type { Params } from "../shared/query-string.ts";
import { iso } from "../shared/time.ts";
import type { Slice } from "../store/series.ts";
import type { ToolHealth } from "../store/tools.ts";
import { ServiceClient } from "./client.ts";
import type { ServiceOptions } from "./options.ts";
import { print, printJson, tell } from "./output.ts";
import { describeHealth, describeSlices } from "./report/tools.ts";

/** The longest page that the API gives. */
const MAX_ROWS = 10_000;
const NO_CALLS = "No tool call matches.";

/** The other options are named as the API's parameters are. */
type TrafficOptions = ServiceOptions & { last?: number; by?: string } & Params;

async function show<Answer>(
  route: string,
  options: TrafficOptions,
  describe: (answer: Answer) => string,
): Promise<void> {
  const { url, json, last, ...filter } = options;
  const query = { ...filter, from: last && iso(Math.max(0, Date.now() - last)), limit: MAX_ROWS };
  const answer = await new ServiceClient(url).json<Answer & { nextOffset: number | null }>("GET", `/api/v1/${route}`, {
    query,
  });
  if (answer.nextOffset !== null) tell(`Warning: Only the ${formatCount(MAX_ROWS)} largest rows are counted.`);
  if (json) printJson(answer);
  else print(describe(answer));
}

export function showTools(options: TrafficOptions): Promise<void> {
  const { by } = options;
  if (by === undefined) {
    return show<{ tools: ToolHealth[] }>("tools", options, ({ tools }) =>
      tools.length > 0 ? describeHealth(tools) : NO_CALLS,
    );
  }
  return show<{ slices: Slice[] }>("breakdown", options, ({ slices }) =>
    slices.length > 0 ? describeSlices(labelNameOf(by) ?? by, slices) : NO_CALLS,
  );
}
