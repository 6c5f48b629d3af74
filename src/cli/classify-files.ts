import { loadRules } from "../classify/load-rules.ts";
import { loadConfig } from "../config/load.ts";
import { createCallReader } from "../intake/call-details.ts";
import { createRedact } from "../intake/redact.ts";
import { counted } from "../shared/format.ts";
import { plain, print, tell } from "./output.ts";
import { readAloud } from "./reading.ts";

interface Line {
  id: string | null;
  tool: string;
  errorClass: string;
  rule: string | null;
  fingerprint: string;
  title: string;
  hidden: boolean;
}

/** Lines are printed as they come, so the columns have fixed widths. */
function asText({ id, tool, errorClass, rule, fingerprint, title, hidden }: Line): string {
  return plain(
    [
      id ?? "-",
      errorClass.padEnd(21),
      (rule ?? "-").padEnd(20),
      fingerprint,
      `${tool}${hidden ? " (hidden)" : ""}: ${title}`,
    ].join("  "),
  );
}

export async function classifyFiles(paths: string[], options: { json?: boolean; config?: string }): Promise<void> {
  const config = loadConfig(options.config);
  const redact = createRedact(config);
  const readCall = createCallReader(config, redact, loadRules(config));
  const seen = { events: 0, failures: 0 };
  for await (const { events } of readAloud(paths, undefined, {
    isPrinting: true,
    resultRules: config.hiddenFailures,
  })) {
    const lines = events.flatMap((event): Line[] => {
      if (event.type !== "tool_call" || (event.status === "ok" && !event.hiddenError)) return [];
      const { failure, isHidden } = readCall({ ...event, tool: redact(event.tool) });
      if (!failure) return [];
      const { tool, errorClass, rule, fingerprint, title } = failure;
      return [{ id: event.id ?? null, tool, errorClass, rule: rule || null, fingerprint, title, hidden: isHidden }];
    });
    if (lines.length > 0) print(lines.map((line) => (options.json ? JSON.stringify(line) : asText(line))).join("\n"));
    seen.events += events.length;
    seen.failures += lines.length;
  }
  if (seen.failures === 0) tell(`No failed tool call among ${counted(seen.events, "event")}.`);
}
