import { resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import type { Event } from "../../events/event.ts";
import { stableId } from "../../shared/digest.ts";
import { UserError } from "../../shared/errors.ts";
import { HOUR_MS, iso } from "../../shared/time.ts";
import { type Place, type Splitter, splitJson } from "../json/split-json.ts";
import { isObject, type JsonObject } from "../json/values.ts";
import { parseEvent } from "../parse-event.ts";
import { withResultJudged } from "../results.ts";
import type { Collector, FileProblem } from "./collector.ts";
import type { Format, FormatOptions, FormatReader } from "./format.ts";
import { FORMATS } from "./formats.ts";
import { isEvent, whyUnreadable, wrappedEvents } from "./recognise.ts";
import type { Source } from "./sources.ts";
import { findHeader, splitTable, type TableSink } from "./split-table.ts";
import { isStandardInput } from "./standard-input.ts";

/** Enough text to hold a title and a header. */
const HEAD_LENGTH = 64 * 1024;
/** How many records may come before the first that tells the format. */
const MAX_UNDECIDED = 200;
const MAX_WARNINGS = 50;

export interface ReaderOptions extends FormatOptions {
  now: number;
  /** For files that name no model. */
  model?: string | undefined;
}

/** One file, given piece by piece: tells its layout and its format from its content, and passes on its events. */
export class FileReader implements TableSink {
  /** What the file holds. Undefined until a record tells; a file that no record explains is "foreign". */
  kind: "events" | "other" | "foreign" | undefined;
  readonly #source: Source;
  readonly #name: string;
  readonly #collector: Collector;
  readonly #options: ReaderOptions;
  readonly #openedAt: number;
  readonly #decoder = new StringDecoder("utf8");
  readonly #warned = new Set<string>();
  #head = "";
  #splitter: Splitter | undefined;
  #format: FormatReader | undefined;
  #spansFiles = false;
  #hasWrappers = false;
  #hasEntries = false;
  #undecided: (() => void)[] = [];
  #place: Place = { line: 1 };
  #events = 0;

  constructor(source: Source, collector: Collector, options: ReaderOptions) {
    this.#source = source;
    this.#name = isStandardInput(source.path) ? "standard input" : source.path;
    this.#collector = collector;
    this.#options = options;
    this.#openedAt = options.now;
  }

  push(bytes: Uint8Array): void {
    const text = this.#decoder.write(bytes);
    if (this.#splitter) this.#split(text);
    else {
      this.#head += text;
      if (this.#head.length >= HEAD_LENGTH) this.#start();
    }
  }

  /** Reads the whole records so far of a file that may still grow. */
  catchUp(): void {
    if (!this.#splitter && this.#head.trimStart().includes("\n")) this.#start();
  }

  flush(): void {
    if (!this.#spansFiles) this.#format?.flush?.();
  }

  async end(): Promise<void> {
    if (!this.#splitter) this.#start();
    await this.#splitter?.end();
    if (this.kind === undefined && this.#undecided.length > 0) this.#stopDetecting();
    this.flush();
    const warning = this.#format?.endFile?.();
    if (warning) this.warn(warning);
    if (this.#source.isNamed && !this.#hasEntries) this.warn("it holds no events");
  }

  record(value: unknown, place: Place): void {
    this.#hasEntries = true;
    if (this.kind === undefined && isObject(value)) this.#detectFormat(value);
    this.#place = place;
    const wrapped = this.#hasWrappers && isObject(value) ? wrappedEvents(value) : undefined;
    if (wrapped) for (const [index, entry] of wrapped.entries()) this.record(entry, { ...place, entry: index + 1 });
    else if (this.kind === "events") this.#take(value);
    else if (this.kind === undefined) this.#postpone(() => this.record(value, place));
    else if (isObject(value)) this.#format?.take(value, (reason) => this.#reject(reason, place));
  }

  fault(reason: string, place: Place): void {
    this.#hasEntries = true;
    if (this.kind === undefined) this.#postpone(() => this.fault(reason, place));
    else if (this.kind === "events") this.#reject(reason, place);
    else if (this.kind === "other") this.#collector.batch.warnings.push(this.#problem(`skipped: ${reason}`, place));
  }

  cutOff(reason: string, place: Place): void {
    if (this.kind === undefined) this.fault(`the file is cut off: ${reason}`, place);
    else this.warn("the file is cut off in the record that starts here, which was left out", place);
  }

  /** Says each thing once for a file. */
  warn(reason: string, place?: Place): void {
    if (this.kind === "foreign" || this.#warned.has(reason) || this.#warned.size >= MAX_WARNINGS) return;
    this.#warned.add(reason);
    this.#collector.batch.warnings.push(this.#problem(reason, place));
  }

  #start(): void {
    const head = this.#head.replace(/^\ufeff+/, "");
    this.#head = "";
    const header = findHeader(head);
    const refusal = whyUnreadable(head, header !== undefined);
    if (refusal && this.#source.isNamed) throw new UserError(`Cannot read ${this.#name}: ${refusal}`);
    if (refusal) this.kind = "foreign";
    else if (header) this.kind = "events";
    this.#splitter = header ? splitTable(header, this) : splitJson(head, this);
    this.#split(head);
  }

  #split(text: string): void {
    if (this.kind === "foreign") return;
    this.#splitter?.push(text);
    if (this.kind === "events" && text.includes("\ufffd")) {
      this.warn("some characters could not be read: if the file is not UTF-8, save it as that");
    }
  }

  #detectFormat(record: JsonObject): void {
    const format = FORMATS.find(({ recognises }) => recognises(record));
    if (format) this.#open(format);
    else if (isEvent(record)) this.#decide("events");
    else if (wrappedEvents(record)) {
      this.#hasWrappers = true;
      this.#decide("events");
    }
  }

  #open(format: Format): void {
    const { sharedReaders, seenByFormats: seen } = this.#collector;
    const warn = (reason: string): void => this.warn(reason, this.#place);
    const emit = (event: Event): void => {
      // Where a format has no times, the order of its events must still be kept.
      event.time ??= iso(this.#openedAt - HOUR_MS + this.#events);
      this.#take(event);
    };
    this.#format = sharedReaders.get(format) ?? format.open(emit, { ...this.#options, warn, seen });
    this.#spansFiles = format.spansFiles === true;
    if (this.#spansFiles) sharedReaders.set(format, this.#format);
    this.#decide("other");
  }

  #postpone(action: () => void): void {
    if (this.#undecided.push(action) >= MAX_UNDECIDED) this.#stopDetecting();
  }

  /** A file that the user named is read as events, so that each record says what it lacks. */
  #stopDetecting(): void {
    this.#decide(this.#source.isNamed ? "events" : "foreign");
  }

  #decide(kind: FileReader["kind"]): void {
    this.kind = kind;
    for (const action of this.#undecided.splice(0)) action();
  }

  #take(value: unknown): void {
    const { event, reason, warnings } = parseEvent(value, this.#options.now);
    if (!event) {
      this.#reject(reason, this.#place);
      return;
    }
    if (warnings) for (const warning of warnings) this.warn(warning, this.#place);
    this.#events++;
    // The same on every reading, also once the file has grown. Without a time, only the file tells like events apart.
    event.id ??= stableId(event.time ?? resolve(this.#source.path), this.#events, JSON.stringify(event));
    if (this.#options.model !== undefined) event.model ??= this.#options.model;
    const judged = event.type === "tool_call" ? withResultJudged(event, this.#options.resultRules) : event;
    this.#collector.add(judged, event.id);
  }

  #reject(reason: string, place: Place): void {
    this.#collector.batch.rejected.push(this.#problem(reason, place));
  }

  #problem(reason: string, place: Place | undefined): FileProblem {
    return { file: this.#name, line: place?.line, reason: place?.entry ? `entry ${place.entry}: ${reason}` : reason };
  }
}
