import { RE2JS } from "re2js";
import { z } from "zod";
import { messageOf } from "./errors.ts";

const MAX_PATTERN_LENGTH = 2000;

/** Users' patterns meet text that strangers wrote, so they run on RE2, which takes linear time whatever they say. */
export function compileUserPattern(source: string, { ignoreCase = false } = {}): RE2JS {
  return RE2JS.compile(source, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
}

/** A regular expression in a settings or rules file. */
export const userPattern = z
  .string()
  .min(1)
  .max(MAX_PATTERN_LENGTH)
  .superRefine((source, context) => {
    try {
      compileUserPattern(source);
    } catch (error) {
      const message = /\(\?<?[=!]|\\[1-9]/.test(source)
        ? "lookarounds and backreferences are not supported: patterns are RE2, which takes linear time on any text"
        : messageOf(error);
      context.addIssue({ code: "custom", message });
    }
  });

/** One expression from several, so that each can be read, and commented, on a line of its own. */
export function anyOf(flags: string, ...alternatives: readonly RegExp[]): RegExp {
  return new RegExp(alternatives.map(({ source }) => source).join("|"), flags);
}
