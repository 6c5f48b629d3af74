import { z } from "zod";
import { compileUserPattern, userPattern } from "../shared/pattern.ts";
import type { SettingsOf } from "../shared/settings.ts";

const notEmptyMatch = z.string().refine((source) => !compileUserPattern(source).test(""), {
  error: "matches the empty text, so it would redact everywhere",
});

export const privacySettings = {
  captureArguments: z
    .enum(["values", "shape", "none"])
    .default("values")
    .describe("What is kept of arguments: every call's shape and a failed call's values, the shape alone, or nothing"),
  redaction: z
    .strictObject({
      patterns: z
        .array(userPattern.pipe(notEmptyMatch))
        .default([])
        .describe("Regular expressions (RE2) whose matches are redacted, on top of the built-in ones"),
      keys: z
        .array(z.string().min(1))
        .default([])
        .describe("Names of arguments and labels whose values are redacted, on top of token, password and the like"),
    })
    .prefault({})
    .describe("What else is removed before anything is stored"),
};
export type PrivacySettings = SettingsOf<typeof privacySettings>;
