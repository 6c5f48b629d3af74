import type { FieldFault } from "../../model/invalid-arguments.ts";
import { uniqueBy } from "../../shared/group-by.ts";

type Fault = FieldFault["fault"];

const MAX_FIELDS = 8;
const NAME = String.raw`[A-Za-z_$][\w$.\[\]/-]{0,63}`;
const QUOTE = "['\"`]";
const QUOTED = `${QUOTE}(${NAME})${QUOTE}`;
const NOUN = "(?:parameter|param|argument|arg|property|field|key)s?";
const pattern = (source: string): RegExp => new RegExp(source, "gim");

/** Sentences that name both the field and its fault. */
const SENTENCES: readonly [Fault, RegExp][] = [
  ["missing", pattern(`(?:required|missing|mandatory)(?: [a-z-]{1,12})? ${NOUN}:? ${QUOTED}(?! (?:must|should|type))`)],
  ["missing", pattern(`missing (?:required )?${NOUN}: (${NAME})`)],
  ["missing", pattern(`missing (?:required )?${NOUN} (${NAME})$`)],
  ["missing", pattern(`${QUOTED} (?:${NOUN} )?is (?:a )?(?:required|missing)`)],
  [
    "unexpected",
    pattern(`(?:unexpected|unknown|unrecogni[sz]ed|extra)(?: keyword)? ${NOUN}(?:\\(s\\))?(?: in object)?:? ${QUOTED}`),
  ],
  ["unexpected", pattern(`(?:unexpected|unknown|unrecogni[sz]ed) ${NOUN}: (${NAME})`)],
  ["unexpected", pattern(`${QUOTED} (?:was|were) unexpected`)],
  ["wrong_type", pattern(`${QUOTED} type is expected`)],
];

/** Validators' reports, which give a path and, apart from it, what is wrong there. */
const REPORTS: readonly RegExp[] = [
  // Pydantic as text, zod's pretty form, and Ajv.
  pattern(`^(?<path>${NAME})\\n {2}(?<what>.{0,200}\\[type=\\w+)`),
  pattern(`^(?:.{0,200}✖ )?(?<what>.{1,200})\\n\\s{0,8}→ at (?<path>${NAME})`),
  pattern(`\\b(?:params|data|arguments)/(?<path>${NAME}) (?<what>must (?!have required)[^,\\n]{0,100})`),
];

/** One issue of a zod or Pydantic report in JSON. It is not parsed, since messages are cut and have words round them. */
const ISSUE = /\{[^{}]{0,600}?"(?:path|loc)":\s{0,20}\[([^\]]{0,300})\][^{}]{0,600}/g;

function faultIn(words: string): Fault {
  if (/\b(?:is|field) required|"required"|\bmissing\b|received"?:? "?undefined/i.test(words)) return "missing";
  if (/extra_forbidden|not permitted|not allowed/i.test(words)) return "unexpected";
  const type =
    /_(?:type|parsing)\b|(?:expected|must be|should be)(?: an?)?(?: valid)? (?:string|number|integer|boolean|array|object)\b(?! to)/i;
  return type.test(words) ? "wrong_type" : "bad_value";
}

/** `edits.0.line`, `edits/0/line` and `edits[0].line` are all `edits[].line`. */
const pathOf = (text: string): string =>
  text
    .replace(/[./]\d+(?=[./]|$)|\[\d+\]/g, "[]")
    .replaceAll("/", ".")
    .replace(/\.+$/, "");

function issuesIn(message: string): FieldFault[] {
  return [...message.matchAll(ISSUE)].flatMap(([issue, parts = ""]): FieldFault[] => {
    const path = pathOf((parts.match(/[^\s",]+/g) ?? []).join("."));
    const keys = /"keys":\s{0,20}\[([^\]]{0,300})\]/.exec(issue)?.[1]?.match(/[^\s",]+/g);
    if (keys) return keys.map((key) => ({ field: path ? `${path}.${key}` : key, fault: "unexpected" }));
    return path ? [{ field: path, fault: faultIn(issue) }] : [];
  });
}

export const keysOf = (shape: unknown): string[] =>
  typeof shape === "object" && shape !== null && !Array.isArray(shape) ? Object.keys(shape) : [];

/** A key such as `path` or `command` is also a plain word, so it counts only in quotes or as the subject. */
function keysNamedIn(message: string, shape: unknown): FieldFault[] {
  const [line = ""] = message.replace(/^(?:<\w+>)?(?:\w{0,30}Error: )?/, "").split("\n");
  const subject = /^(\w{1,64}) (?:must|should|cannot|is (?:required|missing|invalid))\b/.exec(line)?.[1];
  const words = new Set(line.match(/\w+/g));
  const isNamed = (key: string): boolean =>
    words.has(key) && (/_|[a-z][A-Z]/.test(key) || ["'", '"', "`"].some((quote) => line.includes(quote + key + quote)));
  const isField = subject && (keysOf(shape).includes(subject) || /^[a-z]/.test(subject));
  const fields = isField ? [subject] : keysOf(shape).filter(isNamed);
  return fields.map((field) => ({ field, fault: faultIn(line) }));
}

/** The fields that a refusal of arguments blames. Empty when its message names none. */
export function fieldsAtFault(failure: { rule: string; message: string; shape: unknown }): FieldFault[] {
  const { rule, shape } = failure;
  // The rest of such a message is the model's own text, which can hold any name.
  if (rule === "edit-text-not-found") {
    const field = keysOf(shape).find((key) => /^(?:old_?(?:str|string|text)|search|find)$/i.test(key));
    return field ? [{ field, fault: "no_match" }] : [];
  }
  const message = failure.message.replaceAll('\\"', '"').replaceAll("\\n", "\n");
  const reported = [
    ...issuesIn(message),
    ...REPORTS.flatMap((report) =>
      [...message.matchAll(report)].map(({ groups: { path = "", what = "" } = {} }) => ({
        field: pathOf(path),
        fault: faultIn(what),
      })),
    ),
    ...SENTENCES.flatMap(([fault, sentence]) =>
      [...message.matchAll(sentence)].map(([, path = ""]) => ({ field: pathOf(path), fault })),
    ),
  ];
  const found = reported.length > 0 ? reported : keysNamedIn(message, shape);
  return uniqueBy(found, ({ field }) => field).slice(0, MAX_FIELDS);
}
