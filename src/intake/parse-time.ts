let last = { text: "", time: Number.NaN };

/** `Date.parse`, which is slow enough to show. Each event's time is asked for twice in a row: to check it and to store it. */
export function parseTime(text: string): number {
  if (text !== last.text) last = { text, time: Date.parse(text) };
  return last.time;
}
