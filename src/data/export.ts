import { iso, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { type StoredEvent, storedEvents } from "../store/export-rows.ts";
import { jsonLine } from "./json-line.ts";

type Fields = Record<string, unknown>;

/** The store writes what is absent as empty text, an empty map or null. */
function present(fields: Fields): Fields | undefined {
  const isEmptyMap = (value: unknown): boolean => value?.constructor === Object && Object.keys(value).length === 0;
  const entries = Object.entries(fields).filter(([, value]) => (value ?? "") !== "" && !isEmptyMap(value));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const parsed = (json: string): Fields => (json ? JSON.parse(json) : {});

/** The event as a harness would send it, so that it can be replayed. What toolnines added is under `stored`. */
export function toExported(row: StoredEvent): Fields | undefined {
  const { id, sessionId, parentSessionId, service, environment, model, harnessVersion, experiments, labels } = row;
  const { type, stored, ...own } = ownFields(row);
  return present({
    ...{ type, id, time: iso(row.time), sessionId, parentSessionId, userId: row.userHash },
    ...{ service, environment, model, harnessVersion, experiments, labels },
    ...own,
    stored: present({ ...stored, receivedAt: iso(row.receivedAt), backfill: row.backfill }),
  });
}

function ownFields(row: StoredEvent): Fields & { type: string; stored?: Fields } {
  switch (row.table) {
    case "tool_calls": {
      const { tool, durationMs, resultSize, errorClass, rule, fingerprint, groupId, program } = row;
      const { errorMessage: message, errorType: type, errorCode: code, errorStack: stack } = row;
      return {
        ...{ type: "tool_call", tool, status: errorClass && !row.hidden ? "error" : "ok", durationMs, resultSize },
        timeIsEnd: row.timeIsEnd || undefined,
        arguments: parsed(row.arguments),
        toolState: parsed(row.toolState),
        [row.hidden ? "hiddenError" : "error"]: present({ message, class: row.declaredClass, type, code, stack }),
        stored: { errorClass, rule, fingerprint, groupId, program, argumentShape: parsed(row.argumentShape) },
      };
    }
    case "model_calls": {
      const { durationMs, costUsd, inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens } =
        row;
      const { cacheWrite1hTokens, ...body } = parsed(row.body);
      const input = { inputTokens, cachedInputTokens, cacheWriteTokens, cacheWrite1hTokens };
      const usage = present({ ...input, outputTokens, reasoningTokens });
      return { type: "model_call", durationMs, usage, costUsd, ...body, digests: parsed(row.digests) };
    }
    case "other_events":
      return { type: row.type, ...outcomeFields(row.type, parsed(row.body)) };
  }
}

function outcomeFields(type: string, body: Fields): Fields {
  // A message's text is there only while it waits for the judge, and does not leave.
  if (type === "user_message") return { size: body.size, opening: body.opening, satisfaction: body.score };
  return type === "code_change" ? { ...body, lines: undefined } : body;
}

export async function* exportLines(db: Database, range: TimeRange): AsyncGenerator<string> {
  for await (const rows of storedEvents(db, range)) yield rows.map((row) => jsonLine(toExported(row))).join("");
}
