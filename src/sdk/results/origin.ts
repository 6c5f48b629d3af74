import { asText, isObject, type Json } from "../exchange/json.ts";
import type { TextOrigin } from "./error-text.ts";
import { parseResult } from "./parse-result.ts";

const MAX_ARGUMENT_LENGTH = 2000;
const MAX_ARGUMENTS = 20;

const COMMAND_KEY = /^(?:command|cmd|commands|CommandLine|script|code)$/;
const PATH_KEY = /path|file|^ur[il]$/i;
const SEARCH_KEY = /^(?:q|query|pattern|regex|search|search_?term|keywords?|level|severity)$/i;
const LOG_TOOL = /(?:^|[_.-])(?:logs?|stderr|console)(?:$|[_.-])|[a-z]Logs?$/;
const WRITING_TOOL = /write|edit|patch|replace|create|delete|remove|move|append|upload|save/i;

/** A command that prints what is stored, or whose exit code is that of another. */
const SHOWS_CONTENT =
  /(?:^|[\s;&(/'"])(?:cat|bat|head|tail|less|sed|awk|[ef]?grep|rg|jq|echo|printf|print|journalctl|dmesg|logs?|curl|type|Get-Content)(?=[\s(]|$)|\|/;
/** A shell tool may put its own errors in JSON, so there only a command that plainly prints JSON counts. */
const SHOWS_JSON = /\b(?:curl|wget|jq|api)\b|\.json|--json|\{/;
const TEXT_FILE = /\.(?:log|err|out|txt|snap|golden|trace)(?:\.\d{1,3})?$|(?:^|[/\\])(?:std(?:err|out)|logs?[/\\].*)$/i;
const JSON_FILE = /\.(?:json[lc5]?|ndjson|snap|golden|log)$/i;
const NAMES_AN_ERROR = /error|exception|fail|traceback|unable/i;

type Form = "text" | "json";

/** Whether the call asked for stored text, such as a log or the hits of a search for errors, or ran a command. */
export function originOf(tool: string, input: unknown, form: Form, opening: string): TextOrigin {
  if (readsFile(tool, input, form, opening)) return "content";
  if (form === "text" && LOG_TOOL.test(tool) && !WRITING_TOOL.test(tool)) return "content";
  let origin: TextOrigin = "tool";
  for (const [key, value] of textArguments(input)) {
    if (value.includes(opening.trim())) return "content";
    if (SEARCH_KEY.test(key) && form === "text" && NAMES_AN_ERROR.test(value)) return "content";
    if (!COMMAND_KEY.test(key)) continue;
    if ((form === "text" ? SHOWS_CONTENT : SHOWS_JSON).test(value)) return "content";
    // An editor tool's `command` is one word, such as `view`.
    if (value.includes(" ")) origin = "command";
  }
  return origin;
}

/** A file of such a type may start like an error. One that could not be read is named in the error. */
export function readsFile(tool: string, input: unknown, form: Form, opening: string): boolean {
  if (WRITING_TOOL.test(tool)) return false;
  return textArguments(input).some(([key, path]) => {
    const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
    return PATH_KEY.test(key) && (form === "text" ? TEXT_FILE : JSON_FILE).test(path) && !opening.includes(name);
  });
}

function textArguments(input: unknown): [key: string, value: string][] {
  const parsed = typeof input === "string" && input.startsWith("{") ? parseResult(input) : input;
  const fields: Json = isObject(parsed)
    ? parsed
    : { [typeof input === "string" && /\s/.test(input) ? "command" : "path"]: input };
  return Object.keys(fields)
    .slice(0, MAX_ARGUMENTS)
    .flatMap((key): [string, string][] => {
      const value = fields[key];
      const parts = Array.isArray(value) ? value.slice(0, MAX_ARGUMENTS) : [value];
      const text = parts.flatMap((part) => asText(part)?.slice(0, MAX_ARGUMENT_LENGTH) ?? []).join(" ");
      return text ? [[key, text]] : [];
    });
}
