// Secrets in structured values, which only their neighbours give away.
import { REDACTED, redactCommand, redactSecrets } from "../secrets.ts";
import { hasClue } from "./patterns.ts";

const MIN_GENERATED_LENGTH = 16;
const MAX_FIELD_LENGTH = 1000;
const MAX_NAME_LENGTH = 64;
const MAX_COMMAND_WORDS = 50;

const VALUE_FIELD = /^(?:parameter_?)?(?:value|text|default)$/i;
const NAME_FIELD = /^(?:parameter_?)?(?:name|key|label|element|selector|field|header|variable|dimension)$/i;
/** How a browser tool points at a field: `input[name="password"]`, `Password textbox`. */
const AFTER_FIELD_NAME = /["']?\]$|[ _-](?:field|input|textbox|box)$/i;

/** Whether a value is a secret for the name that it stands under, as it would be in the text `openai_key=…`. */
export function isSecretUnder(key: string, value: string): boolean {
  if (value.length < MIN_GENERATED_LENGTH || key.length + value.length > MAX_FIELD_LENGTH) return false;
  if (!hasClue(key.normalize("NFKC"))) return false;
  return redactSecrets(`${key}=${value}`).endsWith(`=${REDACTED}`) && !redactSecrets(value).includes(REDACTED);
}

/** A list of strings is read as one text: the words of a command, whose program may be a sibling of the list. */
export function withoutCommandSecrets(value: unknown, parent: object): unknown {
  if (!Array.isArray(value) || value.length === 0) return value;
  const { command, cmd, program } = parent as Record<string, unknown>;
  // A long item is no option, and is redacted by itself later.
  const isWord = (item: unknown): item is string => typeof item === "string" && item.length <= MAX_FIELD_LENGTH;
  const items = [[command, cmd, program].find(isWord), ...value.slice(0, MAX_COMMAND_WORDS)];
  const words = redactCommand(items.map((item) => (isWord(item) ? item : "…")));
  return value.map((item, index) => (isWord(item) ? (words[index + 1] ?? item) : item));
}

export function createSecretFieldTest(isSecretKey: (key: string) => boolean): (parent: object, key: string) => boolean {
  const namesSecret = (name: unknown): boolean =>
    typeof name === "string" && name.length <= MAX_NAME_LENGTH && isSecretKey(name.replace(AFTER_FIELD_NAME, ""));

  /** A secret is named by its key, by the item before it in a pair, or by a sibling: `{name: "Cookie", value}`. */
  return (parent, key) => {
    if (Array.isArray(parent)) {
      const before: unknown = parent[Number(key) - 1];
      return (
        typeof before === "string" &&
        /^[\w -]+$/.test(before) &&
        namesSecret(before) &&
        (parent.length === 2 || before.startsWith("--"))
      );
    }
    const fields = parent as Record<string, unknown>;
    const value = fields[key];
    if (isSecretKey(key) || (typeof value === "string" && isSecretUnder(key, value))) return true;
    return (
      VALUE_FIELD.test(key) && Object.keys(fields).some((name) => NAME_FIELD.test(name) && namesSecret(fields[name]))
    );
  };
}
