import { shorten } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asText, isObject, type Json } from "../exchange/json.ts";

const MESSAGE_KEYS = [
  "message",
  "error_message",
  "errorMessage",
  "error_description",
  "detail",
  "details",
  "reason",
  "msg",
];
const PAYLOAD_KEYS = ["content", "text", "output", "result", "value", "data"];

/** Fields that an error comes with. Any other that holds something is data, such as the branch of a build that failed. */
const ENVELOPE_KEY =
  /^(?:(?:error|exception|http|status|exit|return)?_?(?:message|msg|description|details?|reason|code|status|type|name|class|kind|info)|errors?|exception|success|ok|is_?error|stack(?:_?trace)?|trace(?:back)?|cause|hints?|suggestions?|help|retry\w{0,20}|recoverable|tool(?:_?name)?|(?:request|trace|correlation)_?id|doc\w{0,10}url|timestamp|duration\w{0,8}|elapsed\w{0,8}|jsonrpc|_?meta(?:data)?)$/i;
/** What a record is known by. A result that has one describes that record, even if the call named it. */
const RECORD_KEY = /^(?:id|uuid|name|number|key|level|severity)$|(?:_id|Id)$/;
const NO_ERROR = /^(?:none|null|nil|no|false|ok|success|n\/a|no errors?|0|-)\.?$/i;

const MAX_KEYS = 24;
/** Beside both a flag and an error, a few more fields are context. */
const MAX_CONTEXT_KEYS = 3;

export function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (!isObject(value)) return value === undefined || value === null || value === "";
  for (const _ in value) return false;
  return true;
}

const firstText = (object: Json, keys: readonly string[]): string | undefined =>
  keys.map((key) => asText(object[key])).find(Boolean);

/** The error in an object that is an error's envelope, and no record that has an error among its fields. */
export function errorInObject(result: Json, input: unknown): ToolFailure | undefined {
  if (result.success === true || result.ok === true) return undefined;
  const stated = statedError(result);
  const isFlagged =
    result.success === false ||
    result.ok === false ||
    result.error === true ||
    saysError(result.status) ||
    saysError(result.type);
  const status = result.statusCode ?? result.status_code ?? result.status;
  const httpStatus = typeof status === "number" && status >= 400 && status < 600 ? status : undefined;
  if (!stated && !isFlagged && !httpStatus) return undefined;
  if (/^(?:ok|success)$/i.test(asText(result.status)?.slice(0, 10) ?? "")) return undefined;

  const own = firstText(result, MESSAGE_KEYS);
  const payloadKey = isFlagged && !stated && !own ? PAYLOAD_KEYS.find((key) => asText(result[key])) : undefined;
  const message = joined(stated?.message, own ?? (payloadKey && asText(result[payloadKey])));
  // A bare `{"status": "error"}` or `{"ok": false}` is as likely the answer to a question.
  if (!message && !stated?.code && result.success !== false) return undefined;

  const others = dataKeys(result, asObject(input))?.filter((key) => key !== payloadKey);
  if (!others || others.some((key) => RECORD_KEY.test(key) || typeof result[key] === "object")) return undefined;
  if (others.length > (isFlagged && stated ? MAX_CONTEXT_KEYS : 0)) return undefined;
  const detail = describe(result);
  return {
    message: message ?? (stated?.code ? `${stated.code}` : "success: false"),
    type: stated?.type ?? asText(result.error_type ?? result.errorType),
    code: stated?.code ?? detail.code ?? httpStatus,
    stack: stated?.stack ?? detail.stack,
  };
}

const saysError = (value: unknown): boolean =>
  typeof value === "string" && /^(?:error|error-text|failure)$/i.test(value);

/** `{"error": "Not Found", "message": "no such user"}` needs both. */
function joined(error: string | undefined, message: string | undefined): string | undefined {
  const [first, second] = [error && shorten(error), message && shorten(message)];
  if (!first || !second) return first || second;
  return second.includes(first) ? second : `${first}: ${second}`;
}

function statedError(result: Json): ToolFailure | undefined {
  // A linter lists `errors` as its findings. GraphQL's come beside `data`, and an API's beside a flag.
  const listsOwnErrors = "data" in result || result.success === false;
  const listed = listsOwnErrors && Array.isArray(result.errors) ? result.errors[0] : undefined;
  const error =
    result.error || result.Error || result.exception || result.error_message || result.errorMessage || listed;
  if (typeof error === "string") return NO_ERROR.test(error) ? undefined : { message: error };
  if (!isObject(error)) return undefined;
  const failure = describe(error);
  // Some APIs always have the field, and say with a zero that all is well.
  return failure.code === 0 || !(failure.message || failure.code) ? undefined : failure;
}

function describe(error: Json): ToolFailure {
  const code = error.code ?? error.error_code ?? error.errorCode;
  const stack = firstText(error, ["stack", "traceback", "stacktrace"]);
  return {
    message: firstText(error, MESSAGE_KEYS),
    type: firstText(error, ["type", "name"])?.slice(0, 200),
    code: typeof code === "number" ? code : asText(code)?.slice(0, 200),
    stack: stack && shorten(stack),
  };
}

/** Undefined for an object with more fields than an error has. */
function dataKeys(result: Json, input: Json): string[] | undefined {
  const keys: string[] = [];
  let count = 0;
  for (const key in result) {
    if (++count > MAX_KEYS) return undefined;
    const value = result[key];
    if (isEmpty(value) || (key === "id" && "jsonrpc" in result)) continue;
    const isEnvelope = ENVELOPE_KEY.test(key) && (key !== "name" || /(?:Error|Exception)$/.test(asText(value) ?? ""));
    const repeatsArgument = input[key] === value && !RECORD_KEY.test(key);
    if (!isEnvelope && !repeatsArgument) keys.push(key);
  }
  return keys;
}

export const hasData = (result: Json, input: unknown): boolean => dataKeys(result, asObject(input))?.length !== 0;

/** What a wrapper such as MCP's `{content}` or `{result}` holds, if it holds nothing else. */
export function payloadOf(result: Json): unknown {
  const key = PAYLOAD_KEYS.find((name) => !isEmpty(result[name]));
  if (key === undefined || result.success === true || result.ok === true) return undefined;
  const isWrapper = dataKeys(result, {})?.every((other) => other === key || other === "structuredContent");
  return isWrapper ? result[key] : undefined;
}
