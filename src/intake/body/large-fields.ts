import { LIMITS } from "../../events/limits.ts";
import { Brackets, partsExceed } from "../json/brackets.ts";

/** A call counts without these, so it need not be refused for their size. */
const OPTIONAL_FIELD = /^\s*"(arguments|result|toolState)"\s*:\s*/;
/** So that all three fit in an event together. */
const MAX_PARTS_PER_FIELD = LIMITS.partsPerEvent / 4;

/** An event's JSON without the fields that are too much to parse, and their names. A result leaves its size. */
export function withoutLargeFields(record: string): { json: string; fields: string[] } {
  const brackets = new Brackets();
  const fields: string[] = [];
  let [json, sizes] = ["", ""];
  let [copiedTo, start] = [0, 0];
  for (let at = 0; at < record.length; at++) {
    const { depth, inString } = brackets;
    brackets.step(record.charCodeAt(at));
    if (depth === 0) start = at + 1;
    if (depth !== 1 || inString || (record[at] !== "," && record[at] !== "}")) continue;
    const member = record.slice(start, at);
    const [key, field] = (partsExceed(member, MAX_PARTS_PER_FIELD) && OPTIONAL_FIELD.exec(member)) || [];
    if (key && field) {
      json += `${record.slice(copiedTo, start)}${key}null`;
      copiedTo = at;
      fields.push(field);
      if (field === "result") sizes = `"resultSize":${member.trimEnd().length - key.length},`;
    }
    start = at + 1;
  }
  // First, so that a size that the event states wins.
  return { json: (json + record.slice(copiedTo)).replace("{", `{${sizes}`), fields };
}
