import { finished } from "node:stream/promises";
import { Parser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { LIMITS } from "../../events/limits.ts";
import { toolCallSchema } from "../../events/tool-call.ts";
import { unwrapJson } from "../json/parse-json.ts";
import type { Place, RecordSink, Splitter } from "../json/split-json.ts";
import { targetOf } from "../tidy/fields.ts";
import { NO_VALUE, ONE_SEPARATOR } from "../tidy/numbers.ts";
import { impliedType } from "../tidy/tidy-event.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header may stand, below a title and notes. */
const MAX_LINES_ABOVE_HEADER = 30;
const MAX_HEADER_LENGTH = 16_384;
const JSON_START = /^\s*(?:\{|\[\s*(?:[{["]|$))/;
const LINE_BREAK = /\r\n|\n|\r/g;

export interface TableSink extends RecordSink {
  warn(reason: string, place: Place): void;
}

export interface Header {
  line: number;
  /** Where the line below it starts in the text. */
  end: number;
  delimiter: string;
  names: string[];
}

const fieldOf = (name: string): string | undefined => targetOf(toolCallSchema, name)?.field;

function namesEvents(names: readonly string[]): boolean {
  const fields = names.map(fieldOf);
  return impliedType(names) !== undefined || (fields.includes("type") && fields.includes("sessionId"));
}

/** The first line that names the columns of some type of event. */
export function findHeader(start: string): Header | undefined {
  const lines = start.matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g);
  let line = 0;
  for (const { 0: whole, 1: text = "", index } of lines) {
    if (++line > MAX_LINES_ABOVE_HEADER || text.length > MAX_HEADER_LENGTH || JSON_START.test(text)) break;
    for (const delimiter of DELIMITERS) {
      const [cells = []] = parse(text, { delimiter, relax_quotes: true, skip_records_with_error: true });
      const names = cells.map(unpad);
      if (names.length > 1 && namesEvents(names)) {
        return { line, end: index + whole.length, delimiter, names };
      }
    }
  }
  return undefined;
}

const unpad = (cell: string): string => cell.trim();

/** Turns the rows below the header into records, keyed by its names. */
export function splitTable(header: Header, sink: TableSink): Splitter {
  const { names, delimiter } = header;
  const fields = names.map(fieldOf);
  const lastNeeded = Math.max(fields.indexOf("tool"), fields.indexOf("status"));
  const twice = names.find((name, index) => name !== "" && names.indexOf(name) !== index);
  if (twice) sink.warn(`two columns are named ${JSON.stringify(twice)}: the later one was read`, header);
  let line = header.line + 1;
  let toSkip = header.end;
  let endsInLineBreak = true;
  let isEnding = false;

  function takeRow(written: string[]): null {
    const place = { line };
    line += 1 + written.reduce((breaks, cell) => breaks + (cell.match(LINE_BREAK)?.length ?? 0), 0);
    const cells = written.map(unpad);
    const isHeaderAgain = names.every((name, index) => cells[index] === name);
    if (isHeaderAgain || cells.every((cell) => /^[-+=:]*$/.test(cell))) return null;
    const counts = `${cells.length} of the header's ${names.length} cells`;
    if (cells.slice(names.length).some(Boolean)) {
      sink.fault(
        `more cells than the header's ${names.length}: quote text that holds ${JSON.stringify(delimiter)}`,
        place,
      );
    } else if (cells.length < names.length && isEnding && !endsInLineBreak) sink.cutOff(`only ${counts}`, place);
    else if (cells.length <= lastNeeded) sink.fault(`only ${counts}`, place);
    else sink.record(recordOf(cells, place), place);
    return null;
  }

  function recordOf(cells: readonly string[], place: Place): Record<string, unknown> {
    const entries = names.flatMap((name, index): [string, unknown][] => {
      const [cell = "", field] = [cells[index], fields[index]];
      if (name === "" || NO_VALUE.test(cell)) return [];
      if (delimiter === ";" && field === "durationMs" && cell.includes(".") && ONE_SEPARATOR.test(cell)) {
        sink.warn(`the dot in ${name} was read as a decimal point, not as a mark of thousands`, place);
      }
      return [[name, field === "arguments" ? unwrapJson(cell) : cell]];
    });
    return Object.fromEntries(entries);
  }

  const parser = new Parser({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    ltrim: delimiter !== "\t",
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: LIMITS.recordLength,
    on_record: takeRow,
  });
  // With lenient quotes and counts, all that can go wrong is a quote that never ends.
  const done = finished(parser.resume()).catch(() =>
    sink.fault("a quote opens here and is never closed, so the rest of the file was not read", { line }),
  );
  return {
    push(text) {
      parser.write(text.slice(toSkip));
      toSkip = Math.max(0, toSkip - text.length);
      if (text !== "") endsInLineBreak = /[\r\n]/.test(text.slice(-1));
    },
    end() {
      isEnding = true;
      parser.end();
      return done;
    },
  };
}
