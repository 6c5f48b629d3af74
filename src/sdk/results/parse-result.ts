import { parseJson } from "../exchange/json.ts";
import { parsePythonLiteral } from "./python-literal.ts";

const MAX_PARSED_LENGTH = 16_000;

/**
 * The value of a result that is JSON as text, or a dict as Python prints it. A long one is read without its middle.
 * That still parses where the middle is all output, as in `{"stdout": "…", "exitCode": 1}`.
 */
export function parseResult(text: string): unknown {
  const parse = /^\s{0,40}\{'/.test(text) ? parsePythonLiteral : parseJson;
  if (text.length <= MAX_PARSED_LENGTH) return parse(text);
  const head = headOf(text);
  const tail = text.slice(-MAX_PARSED_LENGTH / 2).replace(/^\\+/, "");
  // A quote at the cut may be an escaped one, or the end of the string.
  return parse(`${head} … ${tail}`) ?? (/^["']/.test(tail) ? parse(`${head} … ${tail.slice(1)}`) : undefined);
}

/** The cut may not fall inside an escape, of which the longest has six characters. */
function headOf(text: string): string {
  let end = MAX_PARSED_LENGTH / 2;
  const lastEscape = text.slice(end - 6, end).lastIndexOf("\\");
  if (lastEscape >= 0) end -= 6 - lastEscape;
  while (text[end - 1] === "\\") end--;
  return text.slice(0, end);
}
