import fc from "fast-check";
import { expect, test } from "vitest";
import { hasDisguise } from "../../src/intake/secrets/normalize.ts";
import { EMAIL, isPlainWord, KEY_END, SECRET_PATTERNS } from "../../src/intake/secrets/patterns.ts";
import { searchesIn } from "../../src/intake/secrets/search.ts";
import { ANY_VALUE_FORMS, GENERATED_FORMS, ORDINARY_TEXTS, SLOT } from "./secret-forms.ts";

const KEY_LINE = "Zq81xLm4Tt0bVn7K".repeat(4);
const FORMS = [
  ...ANY_VALUE_FORMS,
  ...GENERATED_FORMS,
  ...ORDINARY_TEXTS,
  `${KEY_LINE}\n${KEY_LINE}`,
  `MIIEvQIBAD${KEY_LINE}`,
];
const filled = (form: string) => form.replaceAll(SLOT, KEY_LINE.slice(0, 24));
const mixed = fc
  .tuple(fc.array(fc.constantFrom(...FORMS), { minLength: 1, maxLength: 4 }), fc.constantFrom("", " ", "\n", "_"))
  .map(([forms, between]) => filled(forms.join(between)));
const examples = FORMS.map((form) => [filled(form)]);

test("the shortcuts of redaction find every match that each pattern would by itself", () => {
  const property = fc.property(mixed, (text) => {
    const found = searchesIn(text).flatMap(({ secret, search }) => {
      const matches = [];
      for (let match = search(0); match; match = search(match.index + match[0].length)) matches.push(match);
      return matches.map((match) => [SECRET_PATTERNS.indexOf(secret), match.index, match[0]]);
    });
    const all = SECRET_PATTERNS.flatMap(({ pattern }, place) => {
      pattern.lastIndex = 0;
      return [...text.matchAll(pattern)].map((match) => [place, match.index, match[0]]);
    });
    expect(found).toEqual(all);
  });
  fc.assert(property, { seed: 1, numRuns: examples.length + 500, examples });
});

test("in a plain word, such as most ids are, only a marked token can be found", () => {
  const patterns = [EMAIL, KEY_END, ...SECRET_PATTERNS.map(({ pattern }) => pattern)];
  const property = fc.property(mixed, (text) => {
    const words = ["", "_", "-"].map((between) => text.replace(/[^\w-]/g, between)).filter(isPlainWord);
    return words.every((word) => !hasDisguise(word) && patterns.every((pattern) => word.search(pattern) < 0));
  });
  fc.assert(property, { seed: 1, numRuns: examples.length + 500, examples });
});
