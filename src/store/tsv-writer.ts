import { text } from "./tsv.ts";

const TAB = 0x09;
const NEWLINE = 0x0a;
const MIN_PRINTABLE = 0x20;
const QUOTE = 0x27;
const POINT = 0x2e;
const ZERO = 0x30;
const BACKSLASH = 0x5c;
const MAX_ASCII = 0x7f;
const MAX_DIGITS = 10;
const POWERS_OF_TEN = Array.from({ length: MAX_DIGITS + 1 }, (_, power) => 10 ** power);
const FIRST_BYTES = 4096;
/** A buffer that has grown past this is not kept for the next lines. */
const MAX_KEPT_BYTES = 2 * 2 ** 20;
/** A longer text is copied faster by Node than by a loop. */
const MAX_LOOPED_LENGTH = 16;
/** What one UTF-16 unit can take as UTF-8 or as an escape. */
const MAX_BYTES_PER_CHARACTER = 3;

/** By byte. */
const NEEDS_ESCAPE = Uint8Array.from({ length: 256 }, (_, code) =>
  Number(code < MIN_PRINTABLE || code === QUOTE || code === BACKSLASH),
);

/** Writes TabSeparated lines straight into bytes, cell by cell. A lone surrogate becomes U+FFFD here. */
export class TsvWriter {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #length = 0;

  text(value: string): void {
    if (value === "") this.#withRoom(0);
    else this.#escaped(value);
    this.#bytes[this.#length++] = TAB;
  }

  number(value: number | null): void {
    if (value !== null && value === value >>> 0) this.#digits(value, 1, TAB);
    else this.#plain(value === null ? "\\N\t" : `${value}\t`);
  }

  flag(value: boolean): void {
    this.#digits(value ? 1 : 0, 1, TAB);
  }

  /** A DateTime64(3), from epoch milliseconds. */
  instant(time: number): void {
    const seconds = Math.floor(time / 1000);
    this.#digits(seconds, 10, POINT);
    this.#digits(time - 1000 * seconds, 3, TAB);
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

  /** A whole number below 2^32, and the byte that follows it. */
  #digits(value: number, minDigits: number, after: number): void {
    const bytes = this.#withRoom(MAX_DIGITS);
    let count = minDigits;
    for (let limit = POWERS_OF_TEN[count] ?? 0; count < MAX_DIGITS && value >= limit; limit *= 10) count++;
    const start = this.#length;
    for (let at = start + count - 1, rest = value >>> 0; at >= start; at--) {
      const next = (rest / 10) >>> 0;
      bytes[at] = ZERO + rest - 10 * next;
      rest = next;
    }
    bytes[start + count] = after;
    this.#length = start + count + 1;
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
    const start = this.#length;
    let isPlain = true;
    if (length <= MAX_LOOPED_LENGTH) {
      let index = 0;
      for (; index < length; index++) {
        const code = value.charCodeAt(index);
        if (code > MAX_ASCII || NEEDS_ESCAPE[code] === 1) break;
        bytes[start + index] = code;
      }
      isPlain = index === length;
      this.#length = start + length;
    } else {
      const end = start + bytes.write(value, start);
      for (let at = start; at < end && isPlain; at++) isPlain = NEEDS_ESCAPE[bytes[at] ?? 0] === 0;
      this.#length = end;
    }
    if (!isPlain) this.#length = start + bytes.write(text(value), start);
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
