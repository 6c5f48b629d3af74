import { hasDisguise, readingsOf, unwrapLines } from "./secrets/normalize.ts";
import {
  EMAIL,
  hasClue,
  isPlainWord,
  KEY_END,
  MARKED_TOKEN,
  type SecretPattern,
  startOfKeyBefore,
} from "./secrets/patterns.ts";
import { type Search, searchAll, searchesIn } from "./secrets/search.ts";

export const REDACTED = "[redacted]";
const REDACTED_EMAIL = "[email]";
const MIN_TOKEN_LENGTH = 15;

type Span = [start: number, end: number];

/** Secrets are looked for in the normalized text and replaced in the original, of which nothing else changes. */
export function redactSecrets(text: string): string {
  if (isPlainWord(text) || (!hasDisguise(text) && !hasClue(text))) {
    return text.length < MIN_TOKEN_LENGTH ? text : text.replace(MARKED_TOKEN, REDACTED);
  }
  const result = replaceSpans(text, findSecrets(text), REDACTED);
  if (!/@|%(?:25)?40|\\u0040|&#(?:64|x40);/.test(result)) return result;
  return replaceSpans(
    result,
    findInReadings(result, (reading) => spansOf(reading, { pattern: EMAIL })),
    REDACTED_EMAIL,
  );
}

/** The words of a command, with those secrets taken out that only the words before them give away. */
export function redactCommand(words: readonly string[]): string[] {
  const spans = findSecrets(words.join(" "));
  let offset = 0;
  return words.map((word) => {
    const [start, end] = [offset, offset + word.length];
    offset = end + 1;
    const own = spans.filter((span) => span[0] < end && span[1] > start);
    // A word is one value, even if it holds a space.
    if (own.some((span) => span[0] <= start)) return REDACTED;
    return replaceSpans(
      word,
      own.map((span) => [span[0] - start, span[1] - start]),
      REDACTED,
    );
  });
}

function findSecrets(text: string): Span[] {
  return findInReadings(text, (reading) => [markedIn(reading), placedIn(reading), wrappedIn(reading)].flat());
}

const markedIn = (text: string): Span[] => spansOf(text, { pattern: MARKED_TOKEN });

/** The secrets that their surroundings give away. */
function placedIn(text: string): Span[] {
  if (!hasClue(text)) return [];
  return [keyEndsIn(text), ...searchesIn(text).map(({ secret, search }) => spansOf(text, secret, search))].flat();
}

/** The secrets that go on over the end of a line. */
function wrappedIn(text: string): Span[] {
  const joined = unwrapLines(text);
  if (!joined) return [];
  const inText = ([start, end]: Span): Span => [joined.startOf(start), joined.endOf(end)];
  // "The token expired", above a line that opens with an id, is no secret.
  const placed = placedIn(joined.text)
    .map(inText)
    .filter(([start, end]) => !/^ [A-Z]?[a-z]+\.? ?\n/.test(text.slice(start - 1, end)));
  return [...markedIn(joined.text).map(inText), ...placed].filter((span) => text.slice(...span).includes("\n"));
}

function findInReadings(text: string, find: (reading: string) => Span[]): Span[] {
  return readingsOf(text).flatMap((reading) =>
    find(reading.text).map(([start, end]): Span => [reading.startOf(start), reading.endOf(end)]),
  );
}

function spansOf(
  text: string,
  { pattern, isHarmless }: SecretPattern,
  search: Search = searchAll(pattern, text),
): Span[] {
  const spans: Span[] = [];
  for (let from = 0, match = search(from); match; match = search(from)) {
    const [start, end] = [match.index + (match[1]?.length ?? 0), match.index + match[0].length];
    const value = text.slice(start, end);
    // What was passed over may itself be the name of a secret.
    const isPassedOver = isHarmless?.(value, match);
    from = isPassedOver ? start : end;
    if (isPassedOver) continue;
    const [opening = "", closing = ""] = [/^["'`]{1,3}/, /["'`]$/].map((quote) => quote.exec(value)?.[0]);
    if (opening.length + closing.length < value.length) spans.push([start + opening.length, end - closing.length]);
  }
  return spans;
}

/** The ends of private keys whose start was cut off. */
function keyEndsIn(text: string): Span[] {
  return spansOf(text, { pattern: KEY_END }).map(([start, end]) => [startOfKeyBefore(text, start), end]);
}

/** Spans that overlap or touch are replaced as one. */
function replaceSpans(text: string, spans: readonly Span[], mark: string): string {
  let [result, done] = ["", -1];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    // Text that is redacted again stays as it is.
    if (text.startsWith(REDACTED, start) || text.startsWith(REDACTED_EMAIL, start)) {
      if (end - start <= REDACTED.length + 2) continue;
    }
    if (start > done) result += text.slice(Math.max(done, 0), start) + mark;
    done = Math.max(done, end);
  }
  return result + text.slice(Math.max(done, 0));
}
