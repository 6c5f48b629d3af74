import { LIMITS } from "../../src/events/limits.ts";
import { formatCount, formatDate, formatDuration } from "../../src/shared/format.ts";
import { page, table } from "./markdown.ts";

const INTRODUCTION = `An event past a limit is refused with its line and the cause, and the others in its body are kept. Error text and arguments
are [cut, not refused](../privacy.md). Limits that depend on load or settings are under [operations](../operations.md#limits).`;

const mebibytes = (bytes: number): string => `${formatCount(bytes / 2 ** 20)} MiB`;
const characters = (count: number): string => `${formatCount(count)} characters`;

type Wording = readonly [what: string, format: (limit: number) => string, beyond?: string];

/** A limit without an entry here does not compile. */
const WORDING: Record<keyof typeof LIMITS, Wording> = {
  bodyBytes: ["A request's body, also once inflated", mebibytes, "413"],
  eventsPerRequest: ["Events in a body", formatCount, "413"],
  recordLength: ["In a file: a line, a row, an entry of an array or a whole JSON object", characters, "Not read"],
  nameLength: ["Ids, and the names of tools, models, versions, services, labels and experiments", characters],
  labelValueLength: ["A label's value, or a variant's name", characters],
  labelsPerEvent: ["Labels on an event, and likewise experiments", formatCount],
  entriesPerField: ["Entries in one list or object, outside `arguments`, `request` and `response`", formatCount],
  partsPerEvent: [
    "In one event of a body: commas and opening brackets of JSON, also of JSON that a string holds. Past it, a large `result`, `arguments` or `toolState` is left out with a warning before the event is refused.",
    formatCount,
  ],
  nestingDepth: ["Objects and arrays inside one another", formatCount],
  earliestTime: ["The earliest `time`", formatDate],
  futureMs: ["How far `time` may be ahead of the service's clock", formatDuration],
  quantity: ["Sizes, token counts and durations", formatCount],
};

export function limitsPage(): string {
  const rows = Object.entries(LIMITS).map(([name, limit]) => {
    const wording: Wording | undefined = WORDING[name as keyof typeof LIMITS];
    if (!wording) throw new Error(`Describe the limit ${name} in scripts/reference/limits.ts`);
    const [what, format, beyond = "The event is refused"] = wording;
    return [what, format(limit), beyond];
  });
  return page("Limits on input", "src/events/limits.ts", [INTRODUCTION, table(["What", "Limit", "Past it"], rows)]);
}
