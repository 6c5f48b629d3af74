import { readFileSync } from "node:fs";
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { causeOf, messageOf, UserError } from "./errors.ts";
import { camelCase, correctInPlace } from "./yaml-corrections.ts";

/** What comes along when settings are copied from a page, and cannot be seen in the parser's message. */
const PASTED = /^```|\u00a0/m;
const MAX_CORRECTION_ROUNDS = 8;

type Path = readonly PropertyKey[];

export interface YamlFile {
  value: unknown;
  /** "file:line" of the nearest entry on the path. */
  placeOf(path: Path): string;
}

export function readYaml(file: string): YamlFile {
  const lineCounter = new LineCounter();
  const text = readText(file);
  // Pretty errors quote the line, which may hold a token.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const placeAt = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    const pasted = PASTED.exec(text);
    if (!pasted) throw new UserError(`${placeAt(error.pos[0])}: ${error.message}`);
    const cause = pasted[0] === "```" ? "a Markdown fence: delete it" : "a no-break space: type a plain one";
    throw new UserError(`${placeAt(pasted.index)}: this line holds ${cause}`);
  }
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(value) || value.source !== "" || value.value !== null) return undefined;
      const keyEnd = (isNode(key) && key.range?.[1]) || 0;
      if (/^: +#\w/.test(text.slice(keyEnd, keyEnd + 80))) {
        throw new UserError(`${placeAt(keyEnd)}: ${key}: # starts a comment, so put this value in quotes`);
      }
      // A heading whose entries are all commented out reads as null, and means the same as no heading.
      return visit.REMOVE;
    },
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      throw new UserError(`${placeAt(alias.range?.[0] ?? 0)}: * starts an alias, so put this value in quotes`);
    },
  });

  function placeOf(path: Path): string {
    if (path.length === 0) return file;
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => [`${key}`, camelCase(`${key}`)].includes(String(path.at(-1))))
      : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return isNode(node) && node.range ? placeAt(node.range[0]) : placeOf(path.slice(0, -1));
  }
  try {
    return { value: document.toJS() ?? {}, placeOf };
  } catch (error) {
    // The library refuses aliases that would expand without bound.
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${causeOf(error)}`);
  }
}

/** Throws a UserError with a line for each fault: its place, its path and its cause. */
export function checkYaml<Value>({ value, placeOf }: YamlFile, schema: z.ZodType<Value>): Value {
  let result = schema.safeParse(value);
  // Each round can bring a deeper section into view.
  for (let round = 0; round < MAX_CORRECTION_ROUNDS && !result.success; round++) {
    if (!correctInPlace(value, result.error.issues)) break;
    result = schema.safeParse(value);
  }
  if (result.success) return result.data;
  const lines = result.error.issues.map((issue) => {
    const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    return [placeOf(path), issue.path.join("."), issue.message].filter(Boolean).join(": ");
  });
  throw new UserError(lines.join("\n"));
}

export function loadYaml<Value>(file: string, schema: z.ZodType<Value>): Value {
  return checkYaml(readYaml(file), schema);
}
