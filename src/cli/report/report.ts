import { DEFAULT_SCOPE } from "../../events/common.ts";
import type { EventCounts } from "../../service/replay.ts";
import type { Runtime } from "../../service/runtime.ts";
import { allEnded } from "../../shared/all-ended.ts";
import { counted, formatDate } from "../../shared/format.ts";
import { type Contents, describeContents } from "../../store/contents.ts";
import { plain } from "../output.ts";
import { alertSection } from "./alerts.ts";
import { costSection } from "./costs.ts";
import { describeEvents } from "./events.ts";
import { groupSection } from "./groups.ts";
import { insightSection } from "./insights.ts";
import { reasoningSection } from "./reasoning.ts";
import { releaseSection } from "./releases.ts";
import type { Report, Section } from "./section.ts";
import { toolSection } from "./tools.ts";

const SERVICES_NAMED = 3;

const SECTIONS: readonly Section[] = [
  toolSection,
  groupSection,
  costSection,
  alertSection,
  releaseSection,
  reasoningSection,
  insightSection,
];

const AFTER_DETECTION: readonly Section[] = [alertSection, releaseSection];

/** `detecting` is the evaluation under way. The sections that need nothing of it are read meanwhile. */
export async function buildReport(runtime: Runtime, events: EventCounts, detecting: Promise<void>): Promise<Report> {
  const read = new Map<Section, Report>();
  async function readEach(sections: readonly Section[]): Promise<void> {
    for (const section of sections) read.set(section, await section(runtime));
  }
  await allEnded([
    readEach(SECTIONS.filter((section) => !AFTER_DETECTION.includes(section))),
    detecting.then(() => readEach(AFTER_DETECTION)),
  ]);
  const about = describeOrigin(await describeContents(runtime.store.db));
  const parts: Report[] = [
    { data: { events }, text: () => describeEvents("Read", events, about) },
    ...SECTIONS.flatMap((section) => read.get(section) ?? []),
  ];
  return {
    data: Object.assign({}, ...parts.map(({ data }) => data)),
    text: () =>
      (events.accepted > 0 ? parts : parts.slice(0, 1))
        .map(({ text }) => text())
        .filter(Boolean)
        .join("\n\n"),
  };
}

/** " (codex, 2026-03-02 to 2026-03-09)" */
function describeOrigin({ span, services }: Contents): string {
  if (!span) return "";
  const named = services.length > SERVICES_NAMED ? counted(services.length, "service") : services.join(", ");
  const of = named === "" || named === DEFAULT_SCOPE ? "" : `${plain(named)}, `;
  const [first, last] = [formatDate(span.from), formatDate(span.to)];
  return ` (${of}${first === last ? first : `${first} to ${last}`})`;
}
