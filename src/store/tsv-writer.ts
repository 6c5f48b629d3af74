import { instant, text } from "./tsv.ts";

const [TAB, NEWLINE, QUOTE, BACKSLASH, MIN_PRINTABLE, MAX_ASCII] = [0x09, 0x0a, 0x27, 0x5c, 0x20, 0x7f];
const FIRST_BYTES = 4096;
/** A buffer that has grown past this is not kept for the next lines. */
const MAX_KEPT_BYTES = 2 * 2 ** 20;
/** A longer text is copied faster by Node than by a loop. */
const MAX_LOOPED_LENGTH = 128;
/** What one UTF-16 unit can take as UTF-8 or as an escape. */
const MAX_BYTES_PER_CHARACTER = 3;

/** Writes TabSeparated lines straight into bytes, cell by cell. A lone surrogate becomes U+FFFD here. */
export class TsvWriter {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #length = 0;
  #lastInstant = { time: 0, cell: instant(0) };

  text(value: string): void {
    this.#escaped(value);
    this.#bytes[this.#length++] = TAB;
  }

  number(value: number | null): void {
    this.#plain(value === null ? "\\N\t" : `${value}`);
    if (value !== null) this.#bytes[this.#length++] = TAB;
  }

  flag(value: boolean): void {
    this.#plain(value ? "1\t" : "0\t");
  }

  instant(time: number): void {
    if (time !== this.#lastInstant.time) this.#lastInstant = { time, cell: instant(time) };
    this.text(this.#lastInstant.cell);
  }

  numberArray(values: readonly number[]): void {
    this.#plain(`[${values.join()}]\t`);
  }

  textArray(values: readonly string[]): void {
    let before = "['";
    for (const value of values) {
      this.#plain(before);
      this.#escaped(value);
      before = "','";
    }
    this.#plain(values.length === 0 ? "[]\t" : "']\t");
  }

  textMap(entries: Record<string, string>): void {
    let isEmpty = true;
    for (const key in entries) {
      this.#plain(isEmpty ? "{'" : "','");
      this.#escaped(key);
      this.#plain("':'");
      this.#escaped(entries[key] ?? "");
      isEmpty = false;
    }
    this.#plain(isEmpty ? "{}\t" : "'}\t");
  }

  /** Cells that are encoded already, each with its tab. */
  cells(encoded: string): void {
    this.#plain(encoded);
  }

  endLine(): void {
    this.#bytes[this.#length - 1] = NEWLINE;
  }

  /** Gives the lines so far, and starts afresh. */
  take(): Buffer {
    const lines = Buffer.from(this.#bytes.subarray(0, this.#length));
    if (this.#bytes.length > MAX_KEPT_BYTES) this.#bytes = Buffer.allocUnsafe(FIRST_BYTES);
    this.#length = 0;
    return lines;
  }

  #plain(ascii: string): void {
    const bytes = this.#withRoom(ascii.length);
    let at = this.#length;
    for (let index = 0; index < ascii.length; index++) bytes[at++] = ascii.charCodeAt(index);
    this.#length = at;
  }

  #escaped(value: string): void {
    const { length } = value;
    const bytes = this.#withRoom(length * MAX_BYTES_PER_CHARACTER);
    let [at, index] = [this.#length, 0];
    for (; index < length && length <= MAX_LOOPED_LENGTH; index++) {
      const code = value.charCodeAt(index);
      if (code < MIN_PRINTABLE || code > MAX_ASCII || code === QUOTE || code === BACKSLASH) break;
      bytes[at++] = code;
    }
    this.#length = index === length ? at : at + bytes.write(text(value.slice(index)), at);
  }

  /** Room for so many bytes and a tab. */
  #withRoom(count: number): Buffer {
    if (this.#length + count < this.#bytes.length) return this.#bytes;
    const grown = Buffer.allocUnsafe(2 * this.#length + count + 1);
    this.#bytes.copy(grown, 0, 0, this.#length);
    this.#bytes = grown;
    return grown;
  }
}
