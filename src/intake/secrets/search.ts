// A hundred patterns each reading a whole text is what redaction would cost. These shortcuts find the same matches.
import { SECRET_NAME } from "./names.ts";
import { SECRET_PATTERNS, type SecretPattern } from "./patterns.ts";

/** The first match that starts at or after a place. */
export type Search = (from: number) => RegExpExecArray | null;

const NAME = new RegExp(SECRET_NAME, "gi");

const PATTERNS = SECRET_PATTERNS.map((secret) => {
  const { source, flags } = secret.pattern;
  return {
    secret,
    // One that only may hold a name says what else it needs.
    needsName: !secret.needs && source.includes(NAME.source),
    atName: source.startsWith(`(${NAME.source}`) ? new RegExp(source, `${flags}y`) : undefined,
  };
});

export function searchAll(pattern: RegExp, text: string): Search {
  return (from) => {
    pattern.lastIndex = from;
    return pattern.exec(text);
  };
}

function searchAt(sticky: RegExp, text: string, places: readonly number[]): Search {
  let next = 0;
  return (from) => {
    for (; next < places.length; next++) {
      const place = places[next] ?? 0;
      if (place < from) continue;
      sticky.lastIndex = place;
      const match = sticky.exec(text);
      if (match) return match;
    }
    return null;
  };
}

/** The patterns that may match the text. One that starts with a secret's name is tried only where such a name stands. */
export function searchesIn(text: string): { secret: SecretPattern; search: Search }[] {
  const names: number[] = [];
  const findName = searchAll(NAME, text);
  for (let name = findName(0); name; name = findName(name.index + 1)) names.push(name.index);
  return PATTERNS.filter(({ secret, needsName }) =>
    needsName ? names.length > 0 : (secret.needs?.test(text) ?? true),
  ).map(({ secret, atName }) => ({
    secret,
    search: atName ? searchAt(atName, text, names) : searchAll(secret.pattern, text),
  }));
}
