import type { ToolCall } from "../../../events/tool-call.ts";
import { isRandomId, portableId } from "../../../model/imported-id.ts";
import type { FileEdit } from "../../../sdk/code-change.ts";
import { stableId } from "../../../shared/digest.ts";
import { unwrapJson } from "../../json/parse-json.ts";
import { asText, type JsonObject } from "../../json/values.ts";
import { type Emit, type FormatContext, unknownShape } from "../format.ts";
import { readCodexOutput } from "./codex-output.ts";
import type { CallReport } from "./codex-reports.ts";
import type { CodexSession } from "./codex-session.ts";
import { elapsedMs, outcomeOf, toolName } from "./content.ts";
import { changeIn, codexEdits } from "./edits.ts";
import { OpenCalls } from "./open-calls.ts";

const COMMAND_TOOLS = new Set(["exec_command", "write_stdin", "shell", "shell_command", "local_shell"]);
const RUNS_COMMAND = /\btools\.(?:exec_command|shell_command|shell)\(/;
/** A call that is refused before it starts leaves no report, and shows only as its script's error. */
const REFUSED_TOOL = /^(apply_patch|exec_command|write_stdin) (?:verification )?failed/;

interface OpenCall {
  tool: string;
  input: unknown;
  time: string | undefined;
  model: string | undefined;
  /** Code mode's `exec`, or the `wait` for one that is still running. */
  isScript: boolean;
  report?: CallReport;
}

interface Finished {
  event: ToolCall & { id: string };
  edits: () => FileEdit[];
}

/** A Codex transcript's tool calls: those that the model made, and those that its scripts made in code mode. */
export class CodexCalls {
  readonly #emit: Emit;
  readonly #file: FormatContext;
  readonly #session: CodexSession;
  readonly #open = new OpenCalls<OpenCall>();
  /** A process can outlive its call, and be reported long after. */
  readonly #madeByModel = new Set<unknown>();
  readonly #reported = new Set<string>();
  readonly #openScripts = new Set<unknown>();
  /** What the open scripts have called so far. */
  #nested: Finished[] = [];
  #usesScripts = false;
  #reportsCommands = false;

  constructor(emit: Emit, file: FormatContext, session: CodexSession) {
    this.#emit = emit;
    this.#file = file;
    this.#session = session;
  }

  nextResponse(): void {
    this.#open.nextResponse();
  }

  /** Gives the tool's name. */
  takeCall(item: JsonObject, input: unknown): string {
    const tool = item.type === "local_shell_call" ? "local_shell" : toolName(item.name);
    const isScript = item.type === "custom_tool_call" ? tool === "exec" : tool === "wait" && this.#usesScripts;
    const { time, model } = this.#session.common();
    const parsed = item.type === "function_call" ? unwrapJson(input) : input;
    this.#open.open(item.call_id, { tool, input: parsed, time, model, isScript });
    this.#madeByModel.add(item.call_id);
    if (isScript) this.#openScripts.add(item.call_id);
    this.#usesScripts ||= isScript;
    return tool;
  }

  takeReport(report: CallReport): void {
    const { callId, tool, input, output, failure, durationMs, edits = [] } = report;
    this.#reportsCommands ||= COMMAND_TOOLS.has(tool);
    const call = this.#open.get(callId);
    if (call) call.report = report;
    if (this.#madeByModel.has(callId) || !this.#usesScripts) return;
    const id = portableId(isRandomId(callId) ? callId : stableId(this.#session.turn, callId, output));
    // The first call of a script takes the script's id, so a second report of it would not be known for a copy.
    if (this.#reported.has(id)) return;
    this.#reported.add(id);
    const outcome = outcomeOf(output, failure, COMMAND_TOOLS.has(tool) ? null : output);
    this.#nested.push({
      event: {
        type: "tool_call",
        timeIsEnd: true,
        id,
        ...this.#session.common(),
        tool,
        arguments: input,
        durationMs,
        ...outcome,
      },
      edits: () => edits,
    });
    if (this.#openScripts.size === 0) this.endTurn();
  }

  /** Gives the name of the tool that answered, if its call is known. */
  takeResult(callId: unknown, text: string, hasTime: boolean): string | undefined {
    const call = this.#open.close(callId);
    if (!call) return undefined;
    const { tool, input, model, report } = call;
    const output = readCodexOutput(text);
    // The end of a process that is still running is the result of a later call.
    const failure = output.failure ?? (output.isRunning ? undefined : report?.failure);
    if (COMMAND_TOOLS.has(tool) && !output.isKnown && !report) {
      this.#file.warn(unknownShape("a command's result", "failures"));
    }
    const common = this.#session.common();
    const ownId = asText(callId) ?? "";
    const id = isRandomId(ownId) ? portableId(ownId) : this.#session.nextId(ownId);
    // The wall time in a header leaves out the start of the process, and is often 0.
    const durationMs = (hasTime ? elapsedMs(call.time, common.time) : undefined) ?? output.durationMs;
    this.#openScripts.delete(callId);
    if (id === undefined) return tool;
    const finished: Finished = {
      event: {
        type: "tool_call",
        timeIsEnd: true,
        id,
        ...common,
        model,
        tool,
        arguments: input,
        durationMs,
        ...outcomeOf(text, failure, report && COMMAND_TOOLS.has(tool) ? null : (output.body ?? null)),
      },
      edits: () => codexEdits(tool, input),
    };
    if (call.isScript) this.#finishScript(finished, output.isRunning === true);
    else this.#finish(finished);
    return tool;
  }

  /** Calls count also when their script never answered. */
  endTurn(): void {
    this.#openScripts.clear();
    for (const call of this.#nested.splice(0)) this.#finish(call);
  }

  check(): void {
    this.#open.check(this.#file.warn);
  }

  /** A script counts as the calls that it made, and as a call itself if it made none or had an error of its own. */
  #finishScript(script: Finished, isRunning: boolean): void {
    const nested = this.#nested.splice(0);
    const { id, error, arguments: code } = script.event;
    const rethrown = nested.find(({ event }) => isSameError(event.error?.message, error?.message));
    const standIn = error ? rethrown : nested[0];
    // It takes the script's id, so that a store which holds the script as one call does not count that call again.
    if (standIn) standIn.event.id = id;
    for (const call of nested) this.#finish(call);
    if (standIn) return;
    script.event.tool = REFUSED_TOOL.exec(error?.message ?? "")?.[1] ?? script.event.tool;
    this.#finish(script);
    const reportsCommands = this.#reportsCommands || this.#session.savesItems;
    if (error || isRunning || reportsCommands || !RUNS_COMMAND.test(asText(code) ?? "")) return;
    this.#file.warn("this Codex did not record the commands that its scripts ran, so their failures are missing");
  }

  #finish({ event, edits }: Finished): void {
    const { id, time, sessionId, parentSessionId, model, harnessVersion, service, status } = event;
    this.#emit(event);
    const change = this.#file.withCodeChanges && status === "ok" && changeIn(this.#session.folder, edits());
    if (!change) return;
    this.#emit({ id: `${id}:change`, time, sessionId, parentSessionId, model, harnessVersion, service, ...change });
  }
}

function isSameError(ofCall: string | undefined, ofScript: string | undefined): boolean {
  if (ofCall === undefined || ofScript === undefined) return false;
  const [, exitCode] = /^Exit code (-?\d+)/.exec(ofCall) ?? [];
  if (exitCode) return new RegExp(`^(?:Error: )?Exit code:? ${exitCode}\\b`).test(ofScript);
  return ofScript.includes(ofCall) || (/rejected/i.test(ofCall) && /rejected/i.test(ofScript));
}
