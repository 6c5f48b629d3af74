import { groupBy } from "../shared/group-by.ts";
import { anyOf } from "../shared/pattern.ts";

// A template is a title with `<word>` or `<words>` where a value stands that no mask could tell from the wording.

const [ONE_WORD, SOME_WORDS] = ["<word>", "<words>"];
/** Code holds few wordings that differ in a word, and one statement holds fewer still. More than this are data. */
export const MIN_VALUES = { atOneLine: 5, anywhere: 10 };
const MAX_WORDS_IN_VALUE = 3;
const MAX_VALUES_IN_TITLE = 2;
const MIN_FIXED_WORDS = 2;

/** The status, code and function that a fingerprint adds to its title. */
const NOTES = / \((?:(?:HTTP \d+|\w+)(?:, in [\w$]+)?|in [\w$]+)\)$/;
const TOKEN = /<[a-z]+>|\p{L}[\p{L}\p{M}_-]*|\s+|./gu;
const MASK = /^<[a-z]+>$/;

/** What an error says went wrong, or was being done. Messages that differ in one of these are different errors. */
const WORDING = anyOf(
  "i",
  /^(?:open|close|read|write|parse|load|save|create|delete|remove|update|insert|send|receive|start|stop|lock|unlock)$/,
  /^(?:connect|encode|decode|rename|flush|missing|invalid|empty|unknown|null|undefined|none|nil|not|no|timeout)$/,
  /^(?:closed|failed|denied|refused|expired|locked|corrupt|corrupted|full|busy|stale|aborted|unavailable)$/,
  /(?:Error|Exception)$/,
);
const CODE = /^[A-Z_]{3,}$/;
/** Where a word is an action, a cause or a name in the code, whatever the word. */
const BEFORE_WORDING = anyOf(
  "i",
  /\b(?:(?:failed|unable|tried|trying) to|not|cannot|can't|couldn't|while|during|is|was|are|were|be|been) $/,
  /\b(?:property|attribute|method|function|variable|module|field|column|class|type|argument|parameter|symbol):? $/,
  /\b(?:failed|failure|error|reason|because|undefined): $/,
  /['"`.]$/,
);
const AFTER_WORDING = anyOf(
  "",
  /^ is (?:not (?:a function|a constructor|defined|iterable|implemented)|undefined|null|required)/,
  /^ (?:exited|failed|timed out|was killed|must)\b/,
  /^(?:['"`(]|\.\w)/,
);

export const withoutNotes = (title: string): string => title.replace(NOTES, "");
export const isTemplate = (title: string): boolean => title.includes(ONE_WORD) || title.includes(SOME_WORDS);

const isWord = (token: string): boolean => /^\p{L}/u.test(token);
const isValue = (token: string): boolean =>
  MASK.test(token) || (isWord(token) && !WORDING.test(token) && !CODE.test(token));
/** One value may be masked as a path in one message and as a number in the next. */
const alike = (token: string | undefined): string | undefined => (token && MASK.test(token) ? "<>" : token);

/** The notes are one last token, so that they never vary. */
function tokensOf(title: string): string[] {
  const text = withoutNotes(title);
  return [...(text.match(TOKEN) ?? []), title.slice(text.length)];
}

function fits(template: readonly string[], tokens: readonly string[], at = 0, from = 0): boolean {
  for (; at < template.length; at++, from++) {
    const [wanted, token] = [template[at], tokens[from] ?? ""];
    if (wanted !== ONE_WORD && wanted !== SOME_WORDS) {
      if (alike(wanted) !== alike(tokens[from])) return false;
    } else if (!isValue(token)) return false;
    if (wanted !== SOME_WORDS) continue;
    for (let words = 1; words < MAX_WORDS_IN_VALUE; words++, from += 2) {
      if (fits(template, tokens, at + 1, from + 1)) return true;
      if (tokens[from + 1] !== " " || !isValue(tokens[from + 2] ?? "")) return false;
    }
  }
  return from === tokens.length;
}

/** Tells whether a title is the template with values filled in. */
export function templateMatcher(template: string): (title: string) => boolean {
  const tokens = tokensOf(template);
  const opening = template.slice(0, Math.max(0, template.indexOf("<")));
  return (title) => title.startsWith(opening) && fits(tokens, tokensOf(title));
}

/** Whether enough wording is left to name one error, and each value stands where data can. */
function isSound(template: readonly string[]): boolean {
  const fixed = template.filter((token) => isWord(token) && !/(?:Error|Exception)$/.test(token));
  return (
    fixed.length >= MIN_FIXED_WORDS &&
    template.every(
      (token, at) =>
        (token !== ONE_WORD && token !== SOME_WORDS) ||
        !(BEFORE_WORDING.test(template.slice(0, at).join("")) || AFTER_WORDING.test(template.slice(at + 1).join(""))),
    )
  );
}

export interface Wording {
  id: string;
  title: string;
  /** The file and line of the harness's code that raised it. Empty when there is no stack. */
  line: string;
}

export interface LearnedTemplate {
  title: string;
  groupIds: string[];
}

/** The one template that all of these fit, if they differ in a short run of words or in two single ones. */
function commonTemplate(all: readonly string[][]): string[] | undefined {
  const [first = []] = all;
  const isShared = (at: number): boolean => all.every((tokens) => alike(tokens.at(at)) === alike(first.at(at)));
  const valuesAt = (at: number): number => new Set(all.map((tokens) => alike(tokens[at]))).size;
  if (all.every(({ length }) => length === first.length)) {
    const varying = [...first.keys()].filter((at) => !isShared(at));
    // A place with few values may name the error, while the other holds its data.
    const isData = varying.length <= MAX_VALUES_IN_TITLE && varying.every((at) => valuesAt(at) >= MIN_VALUES.atOneLine);
    return isData ? first.map((token, at) => (varying.includes(at) ? ONE_WORD : token)) : undefined;
  }
  const shortest = all.reduce((least, { length }) => Math.min(least, length), first.length);
  let [start, end] = [0, 0];
  while (start < shortest - 1 && isShared(start)) start++;
  while (start + end < shortest - 1 && isShared(-1 - end)) end++;
  const template = [...first.slice(0, start), SOME_WORDS, ...first.slice(first.length - end)];
  // Free text after a lead-in is as likely to be another error's message as a name.
  const isEnclosed = template.slice(0, start).some(isWord) && template.slice(start + 1).some(isWord);
  return isEnclosed && valuesAt(start) >= MIN_VALUES.atOneLine ? template : undefined;
}

/** The templates that these groups of one tool prove. Groups raised at different lines are no evidence for each other. */
export function learnTemplates(groups: readonly Wording[]): LearnedTemplate[] {
  // What was cut off a long title may be what tells two errors apart.
  const whole = groups.filter(({ title }) => !title.includes("…"));
  return groupBy(whole, ({ line }) => line).flatMap((own) => {
    const hasLine = own[0].line !== "";
    const minValues = hasLine ? MIN_VALUES.atOneLine : MIN_VALUES.anywhere;
    if (own.length < minValues) return [];
    const members = own.map(({ id, title }) => ({ id, tokens: tokensOf(title) }));
    const common = hasLine && commonTemplate(members.map(({ tokens }) => tokens));
    if (common && isSound(common) && members.every(({ tokens }) => fits(common, tokens)))
      return [{ title: common.join(""), groupIds: members.map(({ id }) => id) }];

    const guesses = members.flatMap(({ id, tokens }) => {
      const shape = tokens.map(alike);
      return tokens.flatMap((token, at) =>
        isValue(token) ? [{ id, tokens, at, key: shape.with(at, ONE_WORD).join("") }] : [],
      );
    });
    const taken = new Set<string>();
    return groupBy(guesses, ({ key }) => key)
      .filter(({ length }) => length >= minValues)
      .sort((a, b) => b.length - a.length)
      .flatMap((fitting) => {
        const template = fitting[0].tokens.with(fitting[0].at, ONE_WORD);
        const free = fitting.filter(({ id }) => !taken.has(id));
        const values = new Set(free.map(({ tokens, at }) => alike(tokens[at])));
        if (values.size < minValues || !isSound(template)) return [];
        for (const { id } of free) taken.add(id);
        return [{ title: template.join(""), groupIds: free.map(({ id }) => id) }];
      });
  });
}
