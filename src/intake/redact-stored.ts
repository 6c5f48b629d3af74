import type { PrivacySettings } from "./privacy-settings.ts";
import { createRedact, createSecretKeyTest } from "./redact.ts";
import { createSecretFieldTest, withoutCommandSecrets } from "./secrets/fields.ts";
import { REDACTED } from "./secrets.ts";

/** Gives a copy of what was read from the store, redacted as it would be if it arrived now. */
export type RedactStored = <Value>(value: Value) => Value;

/** Below these, the names are a harness's and can mark a secret. Elsewhere they are ours. */
const SENT_FIELDS = new Set(["arguments", "toolState", "labels", "experiments", "suspects"]);
/** Our own ids, times and states, and who on the team did what. A user's pattern must not break a link or a button. */
const OWN_FIELD =
  /^(?:id|time|since|from|to|kind|state|status|severity|errorClass|fingerprint|issue|agent|acknowledgement|silence)$|(?:Ids?|At|Seen|By|Url)$/;

/**
 * Everything that is written for another service passes through this, since it may have been stored before a pattern
 * was added. It takes data and not finished text, in which our own words and markup would be read as part of a secret.
 */
export function createRedactStored(settings: Pick<PrivacySettings, "redaction">): RedactStored {
  const redact = createRedact(settings);
  const holdsSecret = createSecretFieldTest(createSecretKeyTest(settings));

  function redacted(value: unknown, isSent: boolean): unknown {
    if (typeof value === "string") return redact(value);
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, inner]): [string, unknown] => {
      if (!isSent && OWN_FIELD.test(key)) return [key, inner];
      const name = isSent ? redact(key) : key;
      if (isSent && holdsSecret(value, key)) return [name, REDACTED];
      if (!isSent && key === "title" && typeof inner === "string") return [key, redactTitle(inner, value)];
      const isInnerSent = isSent || SENT_FIELDS.has(key);
      return [name, redacted(isInnerSent ? withoutCommandSecrets(inner, value) : inner, isInnerSent)];
    });
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  /** `reset_password: rows is not iterable` opens with a tool, and assigns no password. */
  function redactTitle(title: string, { tool }: { tool?: unknown }): string {
    const opening = title.startsWith(`${tool}: `) ? `${tool}: ` : "";
    return redact(opening) + redact(title.slice(opening.length));
  }

  return <Value>(value: Value) => redacted(value, false) as Value;
}
