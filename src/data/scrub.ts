// Records are scrubbed as plain JSON, by the shapes in which traces are copied, so a new kind needs no code here.

export const ERASED = "[erased]";

/** A shorter text, such as the value `3`, stands in too many sentences by chance. It goes only with its label's name. */
const MIN_LENGTH_ALONE = 5;
/** Messages cut a long text and end it with "…", but never keep less than this. */
const MIN_LENGTH_CUT = 38;

const WORDS = /[\p{L}\p{N}]+/gu;
const ENDS_IN_WORD = /[\p{L}\p{N}_][-.@]?$/u;
const STARTS_IN_WORD = /^[-.@]?[\p{L}\p{N}_]/u;

/** Fields that hold a user's text alone. Any other without a space may be an id or a state, which code relies on. */
const TEXT_FIELD = /title|session|user/i;
const LABELS_FIELD = /^(labels|experiments)$/;

export type Json = null | boolean | number | string | Json[] | { [field: string]: Json };

interface Visitor {
  text(text: string, field: string): string;
  label(name: string, value: string, isSuspect: boolean): string;
}

/** A copy with each text and each label's value as the visitor gives it. A label is a suspect or an entry of a map. */
function mapTexts(json: Json, visitor: Visitor, field = ""): Json {
  if (typeof json === "string") return visitor.text(json, field);
  if (Array.isArray(json)) return json.map((item) => mapTexts(item, visitor, field));
  if (json === null || typeof json !== "object") return json;
  const entries = Object.entries(json).map(([key, value]) => {
    const label = key === "value" ? json.dimension : LABELS_FIELD.test(field) && key;
    const isLabel = typeof label === "string" && typeof value === "string";
    return [key, isLabel ? visitor.label(label, value, label === json.dimension) : mapTexts(value, visitor, key)];
  });
  return Object.fromEntries(entries);
}

/** The record without the traces: each a text, or a label as `name=value`. */
export function scrub(record: Json, traces: ReadonlySet<string>): Json {
  // The longest first, so that one that holds another goes whole.
  const ordered = [...traces].sort((a, b) => b.length - a.length);
  return mapTexts(record, {
    label: (name, value) => (traces.has(`${name}=${value}`) ? ERASED : value),
    text(text, field) {
      if (TEXT_FIELD.test(field) && traces.has(text)) return ERASED;
      const isProse = /\s/.test(text);
      return ordered.reduce((rest, trace) => {
        const name = /^[^=]+=/.exec(trace)?.[0];
        // A title may hold "=" too, but no space comes before it in the name of most labels.
        if (name && !/\s/.test(name)) return replaceWhole(rest, trace, name + ERASED);
        return isProse && trace.length >= MIN_LENGTH_ALONE ? replaceWhole(rest, trace, ERASED) : rest;
      }, text);
    },
  });
}

/** Replaces the trace, whole or cut short, where it is not part of a longer word: `ann` stays in `anne` and `ann-b`. */
function replaceWhole(text: string, trace: string, replacement: string): string {
  const start = trace.slice(0, MIN_LENGTH_CUT);
  let [result, done] = ["", 0];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, Math.max(done, at + 1))) {
    let end = at + start.length;
    while (end - at < trace.length && text[end] === trace[end - at]) end++;
    const isCut = end - at < trace.length;
    const [before, after] = [text.slice(Math.max(0, at - 3), at), text.slice(end, end + 3)];
    if (ENDS_IN_WORD.test(before) || (isCut ? !after.startsWith("…") : STARTS_IN_WORD.test(after))) continue;
    if (text.startsWith(ERASED, at - 1)) continue;
    result += text.slice(done, at) + replacement;
    done = isCut ? end + 1 : end;
  }
  return result + text.slice(done);
}

/** What a set of records says, in outline, so that only the traces that they may hold are looked for. */
export class Mentions {
  readonly #words = new Set<string>();
  /** By `name=value`. */
  readonly suspects = new Map<string, { name: string; value: string }>();

  add(record: Json): void {
    const note = (text: string): string => {
      for (const [word] of text.matchAll(WORDS)) this.#words.add(word);
      return text;
    };
    const label = (name: string, value: string, isSuspect: boolean): string => {
      const pair = note(`${name}=${value}`);
      if (isSuspect) this.suspects.set(pair, { name, value });
      return value;
    };
    mapTexts(record, { text: note, label });
  }

  mayHold(trace: string): boolean {
    const words = trace.slice(0, MIN_LENGTH_CUT).match(WORDS) ?? [];
    // Where the text may have been cut, so may its last word.
    return words.slice(0, trace.length > MIN_LENGTH_CUT ? -1 : undefined).every((word) => this.#words.has(word));
  }
}
