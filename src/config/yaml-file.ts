import { readFileSync } from "node:fs";
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { messageOf, UserError } from "../shared/errors.ts";

type Path = readonly PropertyKey[];

export interface YamlFile {
  value: unknown;
  /** "file:line" of the nearest entry on the path. */
  placeOf(path: Path): string;
}

export function readYaml(file: string): YamlFile {
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a token.
  const document = parseDocument(readText(file), { lineCounter, prettyErrors: false, merge: true });
  const placeAt = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) throw new UserError(`${placeAt(error.pos[0])}: ${error.message}`);
  // A heading whose entries are all commented out reads as null, and means the same as no heading.
  visit(document, {
    Pair: (_, { value }) => (isScalar(value) && value.source === "" && value.value === null ? visit.REMOVE : undefined),
  });

  function placeOf(path: Path): string {
    if (path.length === 0) return file;
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => `${key}` === path.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return isNode(node) && node.range ? placeAt(node.range[0]) : placeOf(path.slice(0, -1));
  }
  return { value: document.toJS() ?? {}, placeOf };
}

function readText(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Throws a UserError with a line for each fault: its place, its path and its cause. */
export function checkYaml<Value>({ value, placeOf }: YamlFile, schema: z.ZodType<Value>): Value {
  const result = schema.safeParse(value);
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
