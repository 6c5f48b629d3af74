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

/** Where a record starts, with all that it takes to go on from there. */
export interface SplitState {
  /** Whether the JSON is laid out freely, and not as JSON Lines. */
  isFree: boolean;
  line: number;
  entries: number;
  inArray: boolean;
}

/** Takes each record unparsed. `isLast` marks one that the end of the text ended. */
export interface TextSink extends Omit<RecordSink, "record"> {
  text(text: string, place: Place, isLast: boolean): void;
}

export interface TextSplitter {
  push(text: string): void;
  end(): void;
  /** The last characters pushed that belong to no whole record yet, and the state at their start. */
  unfinished(): { length: number; state: SplitState };
}

const ARRAY_START = /^\s*\[\s*(?:[[{\]"\d]|null|$)/;
/** An opening line that leaves its object open, and then a line that goes on with it. */
const INDENTED_START = /^\s*\{(?:[^\n]*[,[{:])?[ \t\r]*\n\s*["}]|^\s*\{[^\n]*\[[ \t\r]*\n/;

/** Chooses by the start of the text between JSON Lines and JSON that is laid out freely. */
export function stateAtStart(start: string): SplitState {
  const head = start.slice(0, 4096);
  const isFree = ARRAY_START.test(head) || INDENTED_START.test(head) || /\}\r\{/.test(head);
  return { isFree, line: 1, entries: 0, inArray: false };
}

export function splitTexts(state: SplitState, sink: TextSink): TextSplitter {
  return state.isFree ? splitValues(state, sink) : splitLines(state, sink);
}

export function splitJson(start: string, sink: RecordSink): Splitter {
  return splitTexts(stateAtStart(start), {
    text: (text, place, isLast) => parseRecord(text, place, isLast, sink),
    fault: (reason, place) => sink.fault(reason, place),
    cutOff: (reason, place) => sink.cutOff(reason, place),
  });
}

export function parseRecord(text: string, place: Place, isLast: boolean, sink: RecordSink): void {
  const { value, reason } = parseJson(text.endsWith("},") ? text.slice(0, -1) : text);
  if (reason === undefined) sink.record(value, place);
  else if (isLast && isLeftOpen(text)) sink.cutOff(reason, place);
  else sink.fault(reason, place);
}

/** The record in hand, which may span many pieces. */
class PartialRecord {
  text = "";
  #tooLong = false;

  add(piece: string): void {
    this.#tooLong ||= this.text.length + piece.length > LIMITS.recordLength;
    this.text = this.#tooLong ? "…" : this.text + piece;
  }

  finish(sink: TextSink, place: Place, isLast = false): void {
    const [text, tooLong] = [this.text, this.#tooLong];
    this.text = "";
    this.#tooLong = false;
    if (tooLong) sink.fault(`longer than ${LIMITS.recordLength / 2 ** 20} MiB`, place);
    else deliver(text, sink, place, isLast);
  }
}

function deliver(text: string, sink: TextSink, place: Place, isLast = false): void {
  // Trimming also drops a byte-order mark, which joined files have in the middle.
  const trimmed = text.trim();
  if (trimmed !== "") sink.text(trimmed, place, isLast);
}

function isLeftOpen(text: string): boolean {
  const brackets = new Brackets();
  for (let index = 0; index < text.length; index++) brackets.step(text.charCodeAt(index));
  return brackets.depth > 0 && brackets.depth <= LIMITS.nestingDepth;
}

function splitLines(state: SplitState, sink: TextSink): TextSplitter {
  const partial = new PartialRecord();
  let { line } = state;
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
    unfinished: () => ({ length: partial.text.length, state: { ...state, line } }),
  };
}

const [NEWLINE, SPACE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, BYTE_ORDER_MARK] = [0x0a, 0x20, 0x2c, 0x5b, 0x5d, 0xfeff];

/** Values one after another, as jq prints them, and the entries of arrays. Each is parsed alone, so none spoils the rest. */
function splitValues(state: SplitState, sink: TextSink): TextSplitter {
  const partial = new PartialRecord();
  const brackets = new Brackets();
  let place: Place | undefined;
  let { line, entries, inArray } = state;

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
    unfinished: () => ({
      length: partial.text.length,
      state: { ...state, line: place?.line ?? line, entries: place?.entry ? entries - 1 : entries, inArray },
    }),
  };
}
