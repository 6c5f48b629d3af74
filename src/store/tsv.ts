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
const UNESCAPES = new Map(Object.entries(ESCAPES).map(([character, escaped]) => [escaped, character]));

export function text(value: string): string {
  if (value === "" || !SPECIAL.test(value)) return value;
  return value.replace(EVERY_SPECIAL, (character) => ESCAPES[character] ?? character);
}

export function decodeCell(cell: string): string {
  return cell.includes("\\") ? cell.replace(/\\./g, (escaped) => UNESCAPES.get(escaped) ?? escaped) : cell;
}

/** A DateTime64(3), from epoch milliseconds. */
export function instant(time: number): string {
  const digits = `${time}`.padStart(13, "0");
  return `${digits.slice(0, -3)}.${digits.slice(-3)}`;
}

export function decodeInstant(cell: string): number {
  return Math.round(Number(cell) * 1000);
}

/** The text of each cell that is not empty, by its column. */
export function decodeLine(columns: readonly string[], line: string): Record<string, string> {
  const cells = line.replace(/\n$/, "").split("\t");
  return Object.fromEntries(columns.flatMap((column, n) => (cells[n] ? [[column, decodeCell(cells[n])]] : [])));
}

export function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
    start = end;
  }
  return lines;
}
