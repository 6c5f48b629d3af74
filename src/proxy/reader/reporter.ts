import { parseArguments } from "../../events/tool-call.ts";
import { toolName } from "../../intake/files/formats/content.ts";
import { argumentsJson } from "../../sdk/arguments.ts";
import type { Toolnines } from "../../sdk/client.ts";
import { shorten } from "../../sdk/errors.ts";
import type { SessionFields, ToolFailure } from "../../sdk/events.ts";
import { boundedName } from "../../sdk/exchange/context.ts";
import { type Json, parseJson } from "../../sdk/exchange/json.ts";
import { type ReadResponse, readRequest, reduceRead } from "../../sdk/exchange/reduce.ts";
import type { Session } from "../../sdk/session.ts";
import { iso } from "../../shared/time.ts";
import type { Counter, Head } from "../messages.ts";
import { Conversations, type FinishedCall } from "./conversations.ts";
import { type Caller, identify } from "./identify.ts";
import { outcomeOf, statedDurations } from "./outcome.ts";
import { providerCalls } from "./provider-calls.ts";

export type ReportResponse = (response: ReadResponse, endedAt: number) => void;

export interface ReporterOptions {
  client: Toolnines;
  /** For requests whose headers name none. */
  fields: SessionFields;
  count(name: Counter, amount?: number): void;
}

interface ToolReport {
  tool: string;
  model: string | undefined;
  endedAt: number;
  arguments: unknown;
  error: ToolFailure | undefined;
  result?: unknown;
  resultSize?: number;
  durationMs?: number | undefined;
  labels?: Record<string, string>;
}

/** Turns requests and responses into events, which the SDK queues and sends. */
export class Reporter {
  readonly #options: ReporterOptions;
  readonly #conversations = new Conversations();

  constructor(options: ReporterOptions) {
    this.#options = options;
  }

  /** Reports the tool calls whose results the request brings. */
  takeRequest(head: Head, body: Json): ReportResponse {
    const { client, fields, count } = this.#options;
    const request = readRequest({ api: head.api, model: head.model, request: body });
    const caller = identify(head.headers, body, fields);
    const { session: ids, finished, unmatchedResults, remember } = this.#conversations.place(request, caller);
    this.#reportFinished(head, caller, finished);
    if (unmatchedResults > 0) count("unmatchedResults", unmatchedResults);

    return (response, endedAt) => {
      remember(response);
      const session = client.session({ ...caller.fields, ...ids });
      const reduced = reduceRead(request, response);
      session.emitReduced(reduced, new Date(head.time), Math.max(0, endedAt - head.time));
      count("modelCalls");
      for (const call of providerCalls(head.api, body, response.response)) {
        const input = parseJson(argumentsJson(call.arguments) ?? "");
        const labels = { runBy: "provider" };
        this.#emit(session, {
          ...call,
          tool: toolName(call.tool),
          arguments: input,
          model: reduced.model,
          endedAt,
          labels,
        });
      }
    };
  }

  #reportFinished({ api, headers, time }: Head, caller: Caller, finished: readonly FinishedCall[]): void {
    const tools = finished.map(({ tool }) => tool);
    const durations = statedDurations(headers["x-claude-code-prev-tool-durations"], tools);
    for (const [index, { step, tool, arguments: json, result }] of finished.entries()) {
      const input = parseArguments(parseJson(json ?? ""));
      const { failure, ...outcome } = outcomeOf({ api, client: caller.client, tool, arguments: input, result });
      this.#emit(this.#options.client.session({ ...caller.fields, ...step.session }), {
        tool,
        model: step.model && boundedName(step.model),
        endedAt: time,
        arguments: input,
        error: failure === undefined ? undefined : { message: failure },
        result: failure === undefined ? outcome.result : undefined,
        resultSize: result.text.length,
        durationMs: durations[index] ?? outcome.durationMs,
      });
    }
  }

  /** The SDK judges `result` here, and sends none of it unless it is an error. */
  #emit(session: Session, { endedAt, error, ...call }: ToolReport): void {
    session.emit({
      type: "tool_call",
      time: iso(endedAt),
      timeIsEnd: true,
      ...call,
      status: error ? "error" : "ok",
      error: error && { ...error, message: error.message && shorten(error.message) },
    });
    this.#options.count("toolCalls");
  }
}
