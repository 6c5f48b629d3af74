import { LIMITS } from "../../events/limits.ts";
import { Brackets } from "./brackets.ts";
import { parseJson } from "./parse-json.ts";

export interface Place {
  /** From 1: where the record starts. */
  line: number;
  /** From 1: its place in an array. */
  entry?: number;
}

export interface RecordSink {
  record(value: unknown, place: Place): void;
  fault(reason: string, place: Place): void;
  /** The text ended in the middle of this record. */
  cutOff(reason: string, place: Place): void;
}

/** Turns text, given in pieces that may end anywhere, into records. */
export interface Splitter {
  push(text: string): void;
  end(): void | Promise<void>;
}

const ARRAY_START = /^\s*\[\s*(?:[[{\]"\d]|null|$)/;
/** An opening line that leaves its object open, and then a line that goes on with it. */
const INDENTED_START = /^\s*\{(?:[^\n]*[,[{:])?[ \t\r]*\n\s*["}]|^\s*\{[^\n]*\[[ \t\r]*\n/;

/** Chooses by the start of the text between JSON Lines and JSON that is laid out freely. */
export function splitJson(start: string, sink: RecordSink): Splitter {
  const head = start.slice(0, 4096);
  const isFree = ARRAY_START.test(head) || INDENTED_START.test(head) || /\}\r\{/.test(head);
  return isFree ? splitValues(sink) : splitLines(sink);
}

/** The record in hand, which may span many pieces. */
class PartialRecord {
  text = "";
  #tooLong = false;

  add(piece: string): void {
    this.#tooLong ||= this.text.length + piece.length > LIMITS.recordLength;
    this.text = this.#tooLong ? "…" : this.text + piece;
  }

  finish(sink: RecordSink, place: Place, isLast = false): void {
    const [text, tooLong] = [this.text, this.#tooLong];
    this.text = "";
    this.#tooLong = false;
    if (tooLong) sink.fault(`longer than ${LIMITS.recordLength / 2 ** 20} MiB`, place);
    else deliver(text, sink, place, isLast);
  }
}

function deliver(text: string, sink: RecordSink, place: Place, isLast = false): void {
  // Trimming also drops a byte-order mark, which joined files have in the middle.
  const trimmed = text.trim();
  if (trimmed === "") return;
  const { value, reason } = parseJson(trimmed.endsWith("},") ? trimmed.slice(0, -1) : trimmed);
  if (reason === undefined) sink.record(value, place);
  else if (isLast && isLeftOpen(trimmed)) sink.cutOff(reason, place);
  else sink.fault(reason, place);
}

function isLeftOpen(text: string): boolean {
  const brackets = new Brackets();
  for (let index = 0; index < text.length; index++) brackets.step(text.charCodeAt(index));
  return brackets.depth > 0 && brackets.depth <= LIMITS.nestingDepth;
}

function splitLines(sink: RecordSink): Splitter {
  const partial = new PartialRecord();
  let line = 1;
  return {
    push(text) {
      let start = 0;
      for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
        if (partial.text !== "") {
          partial.add(text.slice(start, end));
          partial.finish(sink, { line });
        } else if (end > start) deliver(text.slice(start, end), sink, { line });
        line++;
        start = end + 1;
      }
      partial.add(text.slice(start));
    },
    end: () => partial.finish(sink, { line }, true),
  };
}

const [NEWLINE, SPACE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, BYTE_ORDER_MARK] = [0x0a, 0x20, 0x2c, 0x5b, 0x5d, 0xfeff];

/** Values one after another, as jq prints them, and the entries of arrays. Each is parsed alone, so none spoils the rest. */
function splitValues(sink: RecordSink): Splitter {
  const partial = new PartialRecord();
  const brackets = new Brackets();
  let place: Place | undefined;
  let [line, entries, inArray] = [1, 0, false];

  function startsValue(code: number): boolean {
    if (code <= SPACE || code === COMMA || code === BYTE_ORDER_MARK) return false;
    if (code !== (inArray ? CLOSE_ARRAY : OPEN_ARRAY)) return true;
    inArray = !inArray;
    return false;
  }

  return {
    push(text) {
      let start = 0;
      for (let index = 0; index < text.length; index++) {
        const code = text.charCodeAt(index);
        if (code === NEWLINE) line++;
        if (!place) {
          if (!startsValue(code)) continue;
          place = inArray ? { line, entry: ++entries } : { line };
          start = index;
        }
        const wasOpen = brackets.depth > 0;
        brackets.step(code);
        if (brackets.depth > 0 || brackets.inString) continue;
        // A value without brackets of its own ends at what follows it.
        if (!wasOpen && code !== COMMA && code !== NEWLINE && code !== CLOSE_ARRAY) continue;
        if (!wasOpen && code === CLOSE_ARRAY) inArray = false;
        partial.add(text.slice(start, wasOpen ? index + 1 : Math.max(index, start + 1)));
        partial.finish(sink, place);
        place = undefined;
      }
      if (place) partial.add(text.slice(start));
    },
    end() {
      if (place) partial.finish(sink, place, true);
      else if (inArray) sink.cutOff("not valid JSON: the array is never closed", { line, entry: entries + 1 });
    },
  };
}
