import type { ToolState } from "../events/tool-call.ts";
import type { ArgumentCapture } from "./arguments.ts";
import { type Redact, redactWithin } from "./redact.ts";
import { createSecretFieldTest } from "./secrets/fields.ts";
import { REDACTED } from "./secrets.ts";

/** In characters. A file's share is less than the SDK keeps of one, so a secret that the SDK cut in two is not kept. */
const FILES = { count: 8, pathLength: 300, each: 6000, together: 12_000 };
/** What a file gets even when the earlier ones were long. */
const MIN_FILE_LENGTH = 64;
/** Such a file is nothing but secrets, under names that no pattern knows. */
const SECRET_FILE = /(?:^|[/\\])(?:\.env(?:\.[\w.-]+)?|\.(?:npmrc|netrc|pypirc|pgpass)|id_(?:rsa|ecdsa|ed25519))$/i;

/** Gives JSON of the state, redacted and bounded, with the same marks as arguments have. Empty when it holds nothing. */
export function createStateCapture(
  redact: Redact,
  isSecretKey: (key: string) => boolean,
  capture: ArgumentCapture,
): (state: ToolState) => string {
  const holdsSecret = createSecretFieldTest(isSecretKey);

  function bounded(files: Record<string, string>): Record<string, string> {
    const all = Object.entries(files);
    let left = FILES.together;
    const kept = all.slice(0, FILES.count).map(([path, whole]) => {
      const length = Math.max(MIN_FILE_LENGTH, Math.min(FILES.each, left));
      const text = SECRET_FILE.test(path) || holdsSecret(files, path) ? REDACTED : redactWithin(redact, whole, length);
      left -= text.length;
      return [redactWithin(redact, path, FILES.pathLength), text];
    });
    if (kept.length < all.length) kept.push(["…", `+${all.length - kept.length} more`]);
    return Object.fromEntries(kept);
  }

  return ({ files = {}, values = {} }) => {
    const state = {
      ...(Object.keys(files).length > 0 && { files: bounded(files) }),
      ...(Object.keys(values).length > 0 && { values: JSON.parse(capture.values(values)) }),
    };
    return Object.keys(state).length > 0 ? JSON.stringify(state) : "";
  };
}
