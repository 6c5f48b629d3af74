import { anyOf } from "../../shared/pattern.ts";
import { plainText } from "../../shared/plain-text.ts";

const PASSWORD_NAMES =
  /pass(?:word|wd|phrase|code)(?:\d|_(?!file|path|name|id|len|min|max|policy|reset)[a-z\d]{1,12})?|[_;.]pwd|[_."']pass|_pw|secret/;
/** `smtpPass` and `DBPASS`, but not `bypass`. */
const JOINED_NAMES = /(?:db|ssh|smtp|mail|ftp|sql|redis|admin|root|user|proxy|store|key)(?:pass|pwd)/;
const TRANSLATED_NAMES =
  /passwort|kennwort|wachtwoord|contraseña|mot de passe|senha|пароль|密码|密碼|密钥|パスワード|비밀번호/;
const TOKEN_NAMES =
  /token(?<!(?:max|eos|bos|pad|page)_?token)|credentials?|authorization|(?:api|access|secret|private|signing|encryption|license|account|master|auth|subscription)[_ -]?key|secret[_-]?(?:key[_-]base|string|value)|client-key-data|client_assertion|(?:pre_?shared_?key|\bpsk)|(?:seed|recovery)[_ ]?phrase/;

/** The source of a pattern for how the name of a secret ends, in any case. */
export const SECRET_NAME = `(?:${anyOf("", PASSWORD_NAMES, JOINED_NAMES, TRANSLATED_NAMES, TOKEN_NAMES).source})`;

const SECRET_KEY = new RegExp(
  `(?:${SECRET_NAME}|cookies?|secrets|passwords|api_?keys|^(?:pwd|pw|pass|auth|jwt|otp|cvv|card_?number))$`,
  "i",
);

/** Whether a value under this key is a secret, whatever it looks like. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(plainText(key).normalize("NFKC").trimEnd());
}
