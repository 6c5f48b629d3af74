import { parseJson } from "../exchange/json.ts";

const TOKEN =
  /b?'((?:[^'\\]|\\[\s\S])*)(?:'|\\?$)|b?"((?:[^"\\]|\\[\s\S])*)(?:"|\\?$)|\b(?:True|False|None)\b|,?\)|\(/g;
const AS_JSON: Record<string, string> = { True: "true", False: "false", None: "null", "(": "[", ")": "]", ",)": "]" };
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|([\\'"nrt]))/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** The text of a string that Python's `repr` wrote, given without its quotes. */
export function unescapePython(text: string): string {
  return text.replace(ESCAPE, (_, byte?: string, unit?: string, character = "") =>
    character ? (CONTROLS[character] ?? character) : String.fromCharCode(Number.parseInt(byte ?? unit ?? "", 16)),
  );
}

/** Dicts, lists and tuples of plain values, as Python prints them. Undefined for any other text. */
export function parsePythonLiteral(text: string): unknown {
  return parseJson(
    text.replace(
      TOKEN,
      (token, single?: string, double?: string) =>
        AS_JSON[token] ?? JSON.stringify(unescapePython(single ?? double ?? "")),
    ),
  );
}
