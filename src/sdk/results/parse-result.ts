import { parseJson } from "../exchange/json.ts";
import { parsePythonLiteral } from "./python-literal.ts";

const MAX_PARSED_LENGTH = 16_000;

/**
 * The value of a result that is JSON as text, or a dict as Python prints it. A long one is read without its middle.
 * That still parses where the middle is all output, as in `{"stdout": "…", "exitCode": 1}`.
 */
export function parseResult(text: string): unknown {
  const whole = text.length <= MAX_PARSED_LENGTH ? text : withoutMiddle(text);
  return /^\s*\{'/.test(whole) ? parsePythonLiteral(whole) : parseJson(whole);
}

/** Neither cut may fall inside an escape. */
function withoutMiddle(text: string): string {
  let end = MAX_PARSED_LENGTH / 2;
  const lastEscape = text.slice(end - 6, end).lastIndexOf("\\");
  if (lastEscape >= 0) end -= 6 - lastEscape;
  while (text[end - 1] === "\\") end--;
  const tail = text.slice(-MAX_PARSED_LENGTH / 2).replace(/^[\\"']+/, "");
  return `${text.slice(0, end)} … ${tail}`;
}
