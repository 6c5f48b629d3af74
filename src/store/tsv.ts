// ClickHouse's TabSeparated format: the quickest to write and to parse of those that the embedded engine takes.

const ESCAPES: Record<string, string> = {
  "\\": "\\\\",
  "\t": "\\t",
  "\n": "\\n",
  "\r": "\\r",
  "\0": "\\0",
  "'": "\\'",
};
const SPECIAL = /[\\\t\n\r\0']/;
const EVERY_SPECIAL = new RegExp(SPECIAL, "g");

export function text(value: string): string {
  if (value === "" || !SPECIAL.test(value)) return value;
  return value.replace(EVERY_SPECIAL, (character) => ESCAPES[character] ?? character);
}

export function nullable(value: number | null): string {
  return value === null ? "\\N" : `${value}`;
}

/** A DateTime64(3), from epoch milliseconds. */
export function instant(time: number): string {
  const digits = `${time}`.padStart(13, "0");
  return `${digits.slice(0, -3)}.${digits.slice(-3)}`;
}

export function textArray(values: readonly string[]): string {
  return values.length === 0 ? "[]" : `['${values.map(text).join("','")}']`;
}

export function textMap(entries: Record<string, string>): string {
  let pairs = "";
  for (const key in entries) pairs += `${pairs ? "," : ""}'${text(key)}':'${text(entries[key] ?? "")}'`;
  return `{${pairs}}`;
}

export function flag(value: boolean): string {
  return value ? "1" : "0";
}

export interface Layout<Row> {
  columns: readonly string[];
  /** The cells, in the order of `columns`, with no newline. */
  encode(row: Row): string;
}

/** Names each column once, beside its encoding. A field of `Row` that has no column does not compile. */
export function layout<Row>(encoders: { [Column in keyof Row]-?: (value: Row[Column]) => string }): Layout<Row> {
  const columns = Object.keys(encoders) as (keyof Row & string)[];
  const cells = columns.map((column) => ({ column, encode: encoders[column] }));
  return {
    columns,
    encode(row) {
      let line: string | undefined;
      for (const { column, encode } of cells) {
        line = line === undefined ? encode(row[column]) : `${line}\t${encode(row[column])}`;
      }
      return line ?? "";
    },
  };
}

const UNESCAPES = new Map(Object.entries(ESCAPES).map(([character, escaped]) => [escaped, character]));

/** The text of each cell that is not empty, by its column. */
export function decodeLine(columns: readonly string[], line: string): Record<string, string> {
  const cells = line.replace(/\n$/, "").split("\t");
  const decode = (cell: string): string => cell.replace(/\\./g, (escaped) => UNESCAPES.get(escaped) ?? escaped);
  return Object.fromEntries(columns.flatMap((column, n) => (cells[n] ? [[column, decode(cells[n])]] : [])));
}
