export type TimeReading = { iso: string; hasZone: boolean; fault?: undefined } | { iso?: undefined; fault: string };

const ADVICE = "write it as 2026-03-02T10:00:00Z, or as epoch seconds or milliseconds";
const MAX_TIME_LENGTH = 64;

const YEAR_FIRST =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T_ ] ?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(Z|UTC|GMT)? ?(?:([+-])(\d\d?):?(\d\d)?)?(?: UTC|\[[\w/+-]+\])?$/i;
const YEAR_LAST = /^\d\d?[-/.]\d\d?[-/.]\d{2,4}(?:[ ,T][\d :.,+APMZ-]*)?$/i;
/** As in HTTP and e-mail headers, which Date.parse is bound to read. */
const WITH_MONTH_NAME = /^(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})$/;

/** A time as people and programs write it. One without a zone is read as UTC, and says so. */
export function readTime(value: unknown): TimeReading {
  const text = typeof value === "string" || typeof value === "number" ? `${value}`.trim() : "";
  if (text.length > MAX_TIME_LENGTH) return { fault: `not a time: ${ADVICE}` };
  if (/^\d+(?:[.,]\d+)?$/.test(text)) return fromEpoch(text);
  if (/^\d[.,]\d+e\+?\d+$/i.test(text)) return { fault: `${text} was rounded by a spreadsheet: ${ADVICE}` };
  if (YEAR_LAST.test(text)) return { fault: `${text} does not say which is the day and which the month: ${ADVICE}` };
  const parts = YEAR_FIRST.exec(text);
  if (parts) return fromParts(parts);
  const time = WITH_MONTH_NAME.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time) ? { fault: `not a time: ${ADVICE}` } : { iso: new Date(time).toISOString(), hasZone: true };
}

/** From 2000 to 2100, counts of seconds, milliseconds, microseconds and nanoseconds do not overlap. */
function fromEpoch(text: string): TimeReading {
  const count = Number(text.replace(",", "."));
  const time = [count * 1e3, count, count / 1e3, count / 1e6].find(
    (ms) => ms >= Date.UTC(2000, 0) && ms < Date.UTC(2100, 0),
  );
  if (time === undefined) return { fault: `${text} is not a time in this century: ${ADVICE}` };
  return { iso: new Date(Math.round(time)).toISOString(), hasZone: true };
}

function fromParts(parts: RegExpExecArray): TimeReading {
  const [text, year, month, day, hour, minute, second, fraction = "", utc, sign, zoneHours, zoneMinutes] = parts;
  const two = (digits = "0"): string => digits.padStart(2, "0");
  const date = `${year}-${two(month)}-${two(day)}`;
  const clock = `${two(hour)}:${two(minute)}:${two(second)}.${fraction.padEnd(3, "0").slice(0, 3)}`;
  const time = Date.parse(`${date}T${clock}${sign ? `${sign}${two(zoneHours)}:${two(zoneMinutes)}` : "Z"}`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(time) || new Date(date).getUTCDate() !== Number(day)) return { fault: `${text} does not exist` };
  return { iso: new Date(time).toISOString(), hasZone: utc !== undefined || sign !== undefined };
}
