import type { RE2JS } from "re2js";
import { compileUserPattern } from "../shared/pattern.ts";
import type { PrivacySettings } from "./privacy-settings.ts";
import { isSecretKey } from "./secrets/names.ts";
import { REDACTED, redactSecrets } from "./secrets.ts";

/** Gives the text back with its secrets and e-mail addresses replaced. */
export type Redact = (text: string) => string;

type Settings = Pick<PrivacySettings, "redaction">;

/** One search takes linear time, so the number of searches is bounded. What follows the last is redacted whole. */
const MAX_MATCHES_PER_TEXT = 200;
/** How much of a huge text is read at all. It is far more than is kept, so the rough cut's edges are not. */
const READ_LENGTH = 64_000;
const CUT_MARK = "\n[…]\n";

export function createRedact({ redaction }: Settings): Redact {
  if (redaction.patterns.length === 0) return redactSecrets;
  const patterns = redaction.patterns.map((source) => compileUserPattern(source));
  return (text) => patterns.reduce(redactMatches, redactSecrets(text));
}

function redactMatches(text: string, pattern: RE2JS): string {
  if (!pattern.test(text)) return text;
  const matcher = pattern.matcher(text);
  let [result, done] = ["", 0];
  for (let matches = 0; matcher.find(); matches++) {
    if (matches === MAX_MATCHES_PER_TEXT) return result + REDACTED;
    result += text.slice(done, matcher.start()) + REDACTED;
    done = matcher.end();
  }
  return result + text.slice(done);
}

/** Whether an argument or a label of this name holds a secret, whatever its value looks like. */
export function createSecretKeyTest({ redaction }: Settings): (key: string) => boolean {
  const bare = (key: string): string => key.toLowerCase().replace(/[_ -]/g, "");
  const added = new Set(redaction.keys.map(bare));
  return (key) => isSecretKey(key) || (added.size > 0 && added.has(bare(key)));
}

/** At most `length` characters of the redacted text. It is cut afterwards, since half a secret matches no pattern. */
export function redactWithin(redact: Redact, text: string, length: number): string {
  return cutMiddle(redact(cutMiddle(text, READ_LENGTH)), length);
}

/** Keeps both ends: a Python traceback, like a test run, ends with what matters. */
function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const tail = Math.floor(length / 3);
  return (text.slice(0, length - tail - CUT_MARK.length) + CUT_MARK + text.slice(-tail)).toWellFormed();
}
