const USUAL_LENGTH = "2026-03-02T10:00:00.000Z".length;
const ZERO = "0".charCodeAt(0);

let [lastText, lastTime] = ["", Number.NaN];

/** `Date.parse` of a valid ISO time from the year 100 on. Each is asked for twice in a row: to check it and to store it. */
export function parseTime(text: string): number {
  if (text !== lastText) {
    lastText = text;
    lastTime = readTime(text);
  }
  return lastTime;
}

/** `Date.parse` is slow enough to show, so the usual form is read here. */
function readTime(text: string): number {
  if (text.length !== USUAL_LENGTH || !text.endsWith("Z")) return Date.parse(text);
  const digit = (at: number): number => text.charCodeAt(at) - ZERO;
  const two = (at: number): number => 10 * digit(at) + digit(at + 1);
  return Date.UTC(100 * two(0) + two(2), two(5) - 1, two(8), two(11), two(14), two(17), 10 * two(20) + digit(22));
}
