import { plainText } from "../../shared/plain-text.ts";

const PASSWORD_NAMES =
  /pass(?:word|wd|phrase|code)(?:\d|_(?!file|path|name|id|len|min|max|policy|reset)[a-z\d]{1,12})?|[_;.]pwd|[_."']pass|_pw|secret/;
const TOKEN_NAMES =
  /token(?<!(?:max|eos|bos|pad|page)_?token)|credentials?|authorization|(?:api|access|secret|private|signing|encryption|license|account|master|auth|subscription)[_ -]?key|secret[_-]?(?:key[_-]base|string|value)|client-key-data/;

/** The source of a pattern for how the name of a secret ends, in any case. */
export const SECRET_NAME = `(?:${PASSWORD_NAMES.source}|${TOKEN_NAMES.source})`;

const SECRET_KEY = new RegExp(
  `(?:${SECRET_NAME}|cookies?|secrets|passwords|api_?keys|^(?:pwd|pw|pass|auth|jwt|otp|cvv|card_?number))$`,
  "i",
);

/** Whether a value under this key is a secret, whatever it looks like. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(plainText(key).trimEnd());
}
