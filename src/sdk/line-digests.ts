import { createHmac } from "node:crypto";

// Stored digests are compared with fresh ones days later, so nothing in this file may change what it computes.

/** With fewer letters and digits a line is punctuation, or a bare `else` or `return`, which any code has. */
const MIN_SIGNIFICANT_CHARACTERS = 4;
const BARE_KEYWORDS =
  /^(?:else|return|break|continue|pass|finally|default|done|then|esac|endif|begin|true|false|null)$/;
/** Minified and generated lines: nobody keeps or rewrites them line by line. */
const MAX_LINE_LENGTH = 2000;
const MASKED_NAMES = 6;
const IDENTIFIER = /[\p{L}_$][\p{L}\p{N}_$]*/gu;

export interface SignificantLine {
  text: string;
  digest: string;
}

/** Salted digests of lines of code, which ignore what a formatter changes. */
export class LineDigests {
  readonly #salt: string;

  /** Without a secret salt the repository's name stands in, which hides less from whoever can read the store. */
  constructor(repository: string, salt: string | undefined = process.env.TOOLNINES_SALT) {
    this.#salt = salt || repository;
  }

  get saltId(): string {
    return this.#digest("salt", "", 8);
  }

  /** By its name and its folder's, which are the same whether the path is absolute or relative. */
  fileName(path: string): string {
    const parts = path.split(/[\\/]/).filter((part) => part !== "" && part !== ".");
    return this.#digest("file", parts.slice(-2).join("/"), 12);
  }

  lines(content: string): SignificantLine[] {
    return content
      .split(/\r\n?|\n/)
      .filter(isSignificant)
      .map((text) => ({ text, digest: this.#digest("line", normalise(text), 12) }));
  }

  /** For each of the line's first few identifiers, the digest of the line without it. */
  masks(text: string): { name: string; digest: string }[] {
    const names = [...new Set(text.match(IDENTIFIER))];
    // A line that is one name alone would match every other such line.
    if (names.length < 2) return [];
    return names.slice(0, MASKED_NAMES).map((name) => {
      const masked = text.replace(IDENTIFIER, (found) => (found === name ? "\0" : found));
      return { name, digest: this.#digest("mask", normalise(masked), 10) };
    });
  }

  #digest(kind: string, text: string, length: number): string {
    return createHmac("sha256", this.#salt).update(`${kind}\n${text}`).digest("hex").slice(0, length);
  }
}

function isSignificant(line: string): boolean {
  if (line.length > MAX_LINE_LENGTH) return false;
  const letters = line.replace(/[^\p{L}\p{N}]+/gu, "");
  return letters.length >= MIN_SIGNIFICANT_CHARACTERS && !BARE_KEYWORDS.test(letters);
}

function normalise(line: string): string {
  return line.replace(/\s+/g, "").replaceAll("'", '"').replace(/[;,]$/, "");
}
