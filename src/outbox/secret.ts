import { z } from "zod";
import { SetupError } from "./send-errors.ts";

/** A secret itself, or `{env: TOOLNINES_NAME}`, which keeps it out of the settings file. */
export const secretSchema = z.union(
  [z.string().trim().min(1), z.strictObject({ env: z.string().regex(/^TOOLNINES_\w+$/) })],
  { error: "expected text, or {env: TOOLNINES_SOME_NAME}" },
);
export type Secret = z.infer<typeof secretSchema>;

/** Read only when it is needed, so that a replay can use a settings file without holding its secrets. */
export function reveal(secret: Secret): string {
  const value = typeof secret === "string" ? secret : process.env[secret.env]?.trim();
  const name = typeof secret === "string" ? "the secret" : secret.env;
  if (!value) throw new SetupError(`${name} is not set`, `Set ${name} in the service's environment.`);
  return value;
}

/** For a value that goes in a header: fetch would quote a malformed one in its error, and so in the log. */
export function revealToken(secret: Secret): string {
  const token = reveal(secret);
  if (/^[!-~]+$/.test(token)) return token;
  throw new SetupError("the token holds a space, a line break or a character outside ASCII", "Copy the token again.");
}

export const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http or https URL" });
export const baseUrl = httpUrl.transform((url) => url.replace(/\/+$/, ""));
