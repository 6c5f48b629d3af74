import { counted } from "../../shared/format.ts";
import type { HarnessDialect } from "./dialects/dialect.ts";
import { HARNESS_DIALECTS } from "./dialects/dialects.ts";
import type { Observation } from "./observation.ts";
import type { Batch, Span } from "./records.ts";
import { spanObservations } from "./span-observations.ts";

/** Spans that are no calls but are expected beside them, and so may fill a request of a sender that is set up right. */
const EXPECTED_KINDS = Object.entries({
  "gen_ai.operation.name": /agent|workflow|embeddings|retrieval|^(chat|generate_content|text_completion|execute_tool)$/,
  "openinference.span.kind": /^[A-Z]+$/,
  "traceloop.span.kind": /^(workflow|task|agent|tool|handoff)$/,
  "mcp.method.name": /./,
  "ai.operationId": /./,
  "langsmith.span.kind": /./,
});

const isExpected = ({ attributes }: Span): boolean =>
  EXPECTED_KINDS.some(([key, kinds]) => kinds.test(attributes.text(key) ?? ""));

export interface BatchContents {
  observations: Observation[];
  /** A reason for each call that cannot be told from others. */
  reasons: string[];
  /** Whether any span or record is of a kind that is read here. */
  isRecognised: boolean;
}

export function readObservations({ spans, logs }: Batch): BatchContents {
  const reasons: string[] = [];
  let isRecognised = false;
  const ofSpans = spans.flatMap((span) => {
    const ofHarness = byHarness((dialect) => dialect.readSpan?.(span));
    const found = ofHarness ?? spanObservations(span);
    const hasCall = found.some(({ event }) => event);
    if (!span.traceId || !span.spanId) {
      if (hasCall) reasons.push("a span needs a traceId and a spanId");
      return [];
    }
    isRecognised ||= hasCall || ofHarness !== undefined || isExpected(span);
    return found;
  });
  const ofLogs = logs.flatMap((record) => {
    const found = byHarness((dialect) => dialect.readLog(record));
    isRecognised ||= found !== undefined;
    return found ?? [];
  });
  return { observations: [...ofSpans, ...numberLookalikes(ofLogs)], reasons, isRecognised };
}

/** For a sender or a file that gave no call, which would otherwise look connected. */
export function whyNoCalls(spans: number, logs: number): string {
  if (spans + logs === 0) return "no spans or log records";
  const held = spans > 0 ? counted(spans, "span") : counted(logs, "log record");
  const known =
    spans > 0
      ? "by the GenAI, MCP, OpenInference, OpenLLMetry, LangSmith or AI SDK conventions"
      : "from Claude Code, Codex or Gemini CLI";
  return `${held}, but no tool call or model call ${known}`;
}

function byHarness(read: (dialect: HarnessDialect) => Observation[] | undefined): Observation[] | undefined {
  for (const dialect of HARNESS_DIALECTS) {
    const observations = read(dialect);
    if (observations) return observations;
  }
  return undefined;
}

/** Parallel calls that fail alike in one millisecond have records that are the same in every field. */
function numberLookalikes(observations: Observation[]): Observation[] {
  const seen = new Map<string, number>();
  return observations.map((observation) => {
    const { key, event, isAnonymous } = observation;
    if (!isAnonymous || !event) return observation;
    const count = (seen.get(key) ?? 0) + 1;
    seen.set(key, count);
    return count === 1
      ? observation
      : { ...observation, key: `${key}:${count}`, event: { ...event, id: `${event.id}-${count}` } };
  });
}
