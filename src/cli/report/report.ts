import type { EventCounts } from "../../service/replay.ts";
import type { Runtime } from "../../service/runtime.ts";
import { alertSection } from "./alerts.ts";
import { describeEvents } from "./events.ts";
import { groupSection } from "./groups.ts";
import { insightSection } from "./insights.ts";
import { reasoningSection } from "./reasoning.ts";
import type { Report, Section } from "./section.ts";
import { toolSection } from "./tools.ts";

const SECTIONS: readonly Section[] = [toolSection, groupSection, alertSection, reasoningSection, insightSection];

export async function buildReport(runtime: Runtime, events: EventCounts): Promise<Report> {
  const parts: Report[] = [{ data: { events }, text: () => describeEvents("Read", events) }];
  for (const section of SECTIONS) parts.push(await section(runtime));
  return {
    data: Object.assign({}, ...parts.map(({ data }) => data)),
    text: () =>
      parts
        .map(({ text }) => text())
        .filter(Boolean)
        .join("\n\n"),
  };
}
