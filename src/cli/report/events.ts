import type { EventCounts } from "../../service/replay.ts";
import { counted } from "../../shared/format.ts";

export function describeEvents(verb: string, { accepted, duplicates, rejected }: EventCounts, about = ""): string {
  const leftOut = [
    duplicates > 0 ? counted(duplicates, "copy", "copies") : "",
    rejected > 0 ? counted(rejected, "invalid entry", "invalid entries") : "",
  ].filter(Boolean);
  return `${verb} ${counted(accepted, "event")}${about}${leftOut.length > 0 ? `, and left out ${leftOut.join(" and ")}` : ""}.`;
}
