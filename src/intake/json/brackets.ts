const [QUOTE, BACKSLASH, NEWLINE] = [0x22, 0x5c, 0x0a];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Follows how deep in brackets a JSON text is, one character at a time, without parsing it. */
export class Brackets {
  depth = 0;
  inString = false;
  #escaped = false;

  step(code: number): void {
    if (this.inString) {
      // No JSON string spans lines, so a stray quote spoils only its own.
      this.inString = code !== NEWLINE && (this.#escaped || code !== QUOTE);
      this.#escaped = !this.#escaped && code === BACKSLASH;
    } else if (code === QUOTE) this.inString = true;
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) this.depth++;
    else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && this.depth > 0) this.depth--;
  }
}

export function bracketsExceed(text: string, depth: number): boolean {
  const brackets = new Brackets();
  for (let index = 0; index < text.length && brackets.depth <= depth; index++) brackets.step(text.charCodeAt(index));
  return brackets.depth > depth;
}

const COMMA = 0x2c;
/** An escape may stand for a blank or a bracket. */
const OPENS_AS_JSON = /\s*[[{\\]/y;

/** Counts opening brackets and commas. Those in a string that opens as JSON count too, since it may be parsed in its turn. */
export function partsExceed(text: string, maxParts: number): boolean {
  if (text.length <= maxParts) return false;
  const brackets = new Brackets();
  let parts = 0;
  let inPlainText = false;
  for (let index = 0; index < text.length && parts <= maxParts; index++) {
    const code = text.charCodeAt(index);
    const wasInString = brackets.inString;
    brackets.step(code);
    if (brackets.inString !== wasInString) {
      OPENS_AS_JSON.lastIndex = index + 1;
      inPlainText = brackets.inString && !OPENS_AS_JSON.test(text);
    }
    if (!inPlainText && (code === OPEN_OBJECT || code === OPEN_ARRAY || code === COMMA)) parts++;
  }
  return parts > maxParts;
}
