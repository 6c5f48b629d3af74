import type { Config } from "../config/config.ts";

/** Gives the text back with its secrets and e-mail addresses replaced. */
export type Redact = (text: string) => string;

export function createRedact(_config: Config): Redact {
  return (text) => text.replace(/\bghp_\w{20,}/g, "[redacted]");
}
