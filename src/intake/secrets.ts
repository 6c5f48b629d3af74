// Every pattern here starts at a fixed word or at the start of a run of characters, so that none reads the same
// text again and again.
import { anyOf } from "../shared/pattern.ts";

export const REDACTED = "[redacted]";
const REDACTED_EMAIL = "[email]";

/** Credentials that their issuers mark with a prefix. */
const MARKED_TOKEN = anyOf(
  "g",
  /gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|dt|rt|ptt)-[\w-]{16,}/,
  /xox[abcdeprs][-.][\w.-]{10,}|xapp-\d-[\w-]{10,}/,
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}/,
  /(?:[sr]k_(?:live|test)|whsec|lin_(?:api|oauth)|sntry[su]|lsv2_(?:pt|sk)|do[opr]_v1|shp(?:at|ss|ca))_[\w+/=]{16,}/,
  /(?:npm|hf|gsk|r8|ntn|sbp|glsa|glc|pcsk)_[A-Za-z0-9]{30}\w*/,
  /pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,}|ATATT[\w=-]{30,}|hv[sb]\.[\w-]{24,}|dapi[0-9a-f]{32}|AGE-SECRET-KEY-1\w{20,}/,
  /SG\.[\w-]{16,32}\.[\w-]{16,}/,
  // Words such as "task-" end alike, and no key is all small letters and hyphens.
  /(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%[0-9A-F]{2}))(?:sk|xai|pplx|tvly|nvapi)[-_](?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{20,}/,
  // A JSON Web Token, whole or cut short.
  /eyJ(?<!eyJ[\w-]{0,2000}?eyJ)[\w-]{8,2000}(?:\.[\w-]+){1,4}/,
);

/** A key that was cut short runs to the end of the text. */
const PRIVATE_KEY = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,50}-----|$)/g;

/** Secrets known by what comes before them, which is the first group and is kept. */
const INTRODUCED = [
  /(:\/\/[^\s:/]{0,128}:)(?!\d{1,5}(?:[/?#]|\s|$))(?=[^\s"'<>@]{0,256}@)[^\s"'<>]{0,256}?[^\s"'<>/]{1,128}(?=@[\w[])/g,
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(api\.telegram\.org\/bot)\d{5,12}:[\w-]+/g,
  /(\b(?:bearer|basic) {1,3})(?=[\w~+/.-]{0,60}[\d=]|[\w~+/.-]{20})[\w~+/.=-]{8,}/gi,
  /(\bauthorization\\?["']?[:=] {0,3}\\?["']?(?:bearer|basic|token|bot|digest|apikey) {1,3})[^\s"'\\]+/gi,
  /(\bcookie: {0,3})[\w.-]{1,100}=[^\r\n"']+/gi,
  /([?&](?:key|sig|signature|auth|x-(?:amz|goog)-signature)=)[^\s&"'<>]+/gi,
  /(\s(?:-u|--user)[ =]["']?[\w.@-]{1,100}:)(?!\d{1,5}\s)[^\s"']+/g,
  /(\b(?:mysql\w{0,5} [^\n]{0,200}?(?<= )-p|sshpass -p ?|docker login [^\n]{0,100}?-p ))\S+/g,
];

const PASSWORD_NAMES = /pass(?:word|wd|phrase)|[_;]pwd|_pass|secret/;
const TOKEN_NAMES =
  /token|credentials?|authorization|(?:api|access|secret|private|signing|encryption|license|account|master|auth)[_ -]?key/;
const SECRET_NAMES = `${PASSWORD_NAMES.source}|${TOKEN_NAMES.source}`;

const QUOTED_VALUE = /\\"[^"\n]{1,1000}?\\"|"(?:[^"\\\n]|\\.){1,1000}"|'[^'\n]{1,1000}'/;
const BARE_VALUE = /["']?[^\s"'`,;&(){}[\]<>\\=:][^\s"'`,;&)}\]<>\\]*/;
const ASSIGNMENT = new RegExp(
  `(${SECRET_NAMES})(\\\\?["']?\\]?[ \\t]{0,3}(?:=>|:=|[:=])[ \\t]{0,3})(${QUOTED_VALUE.source}|${BARE_VALUE.source})`,
  "gi",
);
const FLAG = new RegExp(
  `(--[a-z-]{0,30}?(?:${SECRET_NAMES}) )(?!-)(?:${QUOTED_VALUE.source}|${BARE_VALUE.source})`,
  "gi",
);

/** What follows such a name in code and in error messages, and is no secret. */
const HARMLESS_VALUE =
  /^(?:string|str|null|none|nil|undefined|true|false|required|missing|invalid|expected|expired|must|not|no|bearer|basic|token|["'\\]*\[redacted\]["'\\]*)[.:]?$/i;

const EMAIL =
  /(?<![\w.%+\u00c0-\u024f-])(?!git@)[\w.%+\u00c0-\u024f-]{1,256}(?:@|%40)(?!\d+\.\d|\dx\.)(?:[a-z0-9\u00c0-\u024f-]{1,63}\.){1,8}(?![jt]sx?\b)[a-z]{2,24}(?![a-z])/gi;

/** All but a marked token needs one of these, and most text has none. */
const CLUE = new RegExp(
  `${SECRET_NAMES}|@|%40|-----|bearer|basic|cookie|hooks|telegram|[?&](?:key|sig|auth|x-)|\\s-(?:[up]|-user)`,
  "i",
);
const SHORTEST_TOKEN = 15;

export function redactSecrets(text: string): string {
  if (!CLUE.test(text)) return text.length < SHORTEST_TOKEN ? text : text.replace(MARKED_TOKEN, REDACTED);
  let result = text.replace(PRIVATE_KEY, REDACTED).replace(MARKED_TOKEN, REDACTED);
  for (const pattern of INTRODUCED) result = result.replace(pattern, `$1${REDACTED}`);
  result = result.replace(ASSIGNMENT, redactAssignment).replace(FLAG, `$1${REDACTED}`);
  return result.includes("@") || result.includes("%40") ? result.replace(EMAIL, REDACTED_EMAIL) : result;
}

function redactAssignment(whole: string, name: string, sign: string, value: string, at: number, text: string): string {
  if (HARMLESS_VALUE.test(value)) return whole;
  if (sign.startsWith(":") && !/pass|pwd/i.test(name)) {
    // "Unexpected token: '<'" and "Cannot refresh the token: connection refused" are sentences.
    const isSyntax = value.length < 8 && /expected $/i.test(text.slice(Math.max(0, at - 9), at));
    const isProse = /^[A-Za-z][a-z]{0,14}$/.test(value) && text[at + whole.length] === " ";
    if (isSyntax || isProse) return whole;
  }
  const [opening = "", closing = ""] = [/^\\?["']/, /\\?["']$/].map((quote) => quote.exec(value)?.[0]);
  return `${name}${sign}${opening}${REDACTED}${closing}`;
}

const SECRET_KEY = new RegExp(`(?:${SECRET_NAMES}|cookies?|secrets|^pwd|^pass|^auth|^jwt|^otp|^cvv)$`, "i");

/** Whether a value under this key is a secret, whatever it looks like. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key);
}
