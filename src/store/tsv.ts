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
