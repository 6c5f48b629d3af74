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
  /SG\.[\w-]{16,32}\.[\w-]{16,}|sb_secret_[\w-]{20,}|\bfc-[0-9a-f]{32}/,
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
  /(:\/\/)[\w-]{20,256}(?=@[\w[])/g,
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(api\.telegram\.org\/bot)\d{5,12}:[\w-]+/g,
  /(\b(?:[Bb]earer|BEARER|[Bb]asic) {1,3})(?=[\w~+/.-]{1,60}[\dA-Z=]|[a-z]{20})[\w~+/.=-]{8,}/g,
  /(\bauthorization\\?["']?[:=] {0,3}\\?["']?(?:bearer|basic|token|bot|digest|apikey) {1,3})[^\s"'\\]+/gi,
  /(\bcookie\\?["']?: {0,3}\\?["']?)[\w.-]{1,100}=[^\r\n"'\\]+/gi,
  /([?&](?:key|sig|signature|auth|x-(?:amz|goog)-signature)=)[^\s&"'<>]+/gi,
  /((?<!push|run|exec)\s(?:-u|--user)[ =]["']?[\w.@-]{1,100}:)(?!\d{1,5}\s)[^\s"']+/g,
  /(\b(?:mysql\w{0,5} [^\n]{0,200}?(?<= )-p|sshpass -p ?|docker login [^\n]{0,100}?-p |redis-cli [^\n]{0,100}?(?<= )-a ))\S+/g,
  // SQL, XML and .netrc
  /(\b(?:(?:with|encrypted) password|identified by) ')[^'\n]{1,200}/gi,
  /(<\w{0,30}(?:password|secret|api_?key)>)[^<\n]{1,200}(?=<\/)/gi,
  /(\blogin \S{1,100}\s{1,8}password )(?!(?:is|was|must)\b)\S+/g,
  // In a file of variables, a value runs to the end of the word, whatever signs it holds.
  /((?:PASSWORD|SECRET)=)(?!\$[{A-Z])[^\s"'`\\]+/g,
];

const PASSWORD_NAMES =
  /pass(?:word|wd|phrase)(?:\d|_(?!file|path|name|id|len|min|max|policy|reset)[a-z\d]{1,12})?|[_;.]pwd|[_."']pass|secret/;
const TOKEN_NAMES =
  /token(?<!(?:max|eos|bos|pad|page)_?token)|credentials?|authorization|(?:api|access|secret|private|signing|encryption|license|account|master|auth)[_ -]?key/;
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

/** A name such as `key` is too common to go by, and so is a sentence, unless the value looks generated. */
const GENERATED_VALUE = new RegExp(
  [
    /((?:key|token|secret|auth|_pat)(?:[_-][a-z\d]{1,8})?(?: provided| is)?\\?["']?(?:[:= ]{1,3}|%3D)(?:\w{1,20}\()?\\?["']?)/,
    /(?:(?=[a-z+]{0,60}\d)[a-z\d+]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}-)[\w+/=-]*/,
  ]
    .map(({ source }) => source)
    .join(""),
  "gi",
);

/** What follows a secret's name in code and in error messages, and is no secret. */
const HARMLESS_VALUE = anyOf(
  "",
  /^(?:string|str|null|[Nn]one|nil|undefined|[Tt]rue|[Ff]alse|await|new|[Bb]earer|[Bb]asic|[Tt]oken)[.:]?$/,
  /^(?:[Rr]equired|[Mm]issing|[Ii]nvalid|[Ee]xpected|[Ee]xpired|[Mm]ust|[Nn]ot?)[.:]?$/,
  /^["'\\]*\[redacted\]["'\\]*$/,
  // A call, or a variable that a shell or a template fills in.
  /^[A-Za-z_.]{1,80}\($|^\$(?:\{|[A-Z_]{1,80}$)/,
);
/** How the cause opens in "Cannot refresh the token: TypeError: …". Classes are told by it. */
const CAUSE = /^(?:[A-Z][A-Za-z]{0,40}(?:Error|Exception):?|E[A-Z]{3,14}:?|HTTP|[45]\d\d:?|[A-Z][a-z]{1,14})$/;

const EMAIL =
  /(?<![\w.%+\u00c0-\u024f-])(?!git@)[\w.%+\u00c0-\u024f-]{1,256}(?:@|%40)(?!\d+\.\d|\dx\.)(?:[a-z0-9\u00c0-\u024f-]{1,63}\.){1,8}(?!(?:[jt]sx?|service)\b)[a-z]{2,24}(?![a-z])/gi;

/** All but a marked token needs one of these, and most text has none. */
const CLUE = new RegExp(
  `${SECRET_NAMES}|@|%40|-----|bearer|basic|cookie|hooks|telegram|key|auth|_pat\\b|identified|[?&](?:sig|x-)|\\s-(?:[aup]|-user)`,
  "i",
);
const SHORTEST_TOKEN = 15;

export function redactSecrets(text: string): string {
  if (!CLUE.test(text)) return text.length < SHORTEST_TOKEN ? text : text.replace(MARKED_TOKEN, REDACTED);
  let result = text.replace(PRIVATE_KEY, REDACTED).replace(MARKED_TOKEN, REDACTED);
  for (const pattern of INTRODUCED) result = result.replace(pattern, `$1${REDACTED}`);
  result = result.replace(ASSIGNMENT, redactAssignment).replace(FLAG, `$1${REDACTED}`);
  result = result.replace(GENERATED_VALUE, `$1${REDACTED}`);
  return result.includes("@") || result.includes("%40") ? result.replace(EMAIL, REDACTED_EMAIL) : result;
}

function redactAssignment(whole: string, name: string, sign: string, value: string, at: number, text: string): string {
  const [before, after] = [text.slice(Math.max(0, at - 9), at), text.charAt(at + whole.length)];
  if (HARMLESS_VALUE.test(value) || (sign.startsWith(":") && isSentence(before, name, value, after))) return whole;
  const [opening = "", closing = ""] = [/^\\?["']/, /\\?["']$/].map((quote) => quote.exec(value)?.[0]);
  return `${name}${sign}${opening}${REDACTED}${closing}`;
}

/** Whether `name: value` is part of a sentence. A password can be any word, so it gets less benefit of the doubt. */
function isSentence(before: string, name: string, value: string, after: string): boolean {
  if (after === " " && CAUSE.test(value)) return true;
  if (/pass|pwd/i.test(name)) return false;
  // "Unexpected token: '<'", "src/token:12:3" and "Cannot refresh the token: connection refused"
  if (value.length < 8 && /expected $|\/$/i.test(before)) return true;
  return /^[a-z]{1,15}$/.test(value) && (after === " " || /[a-z] $/.test(before));
}

const SECRET_KEY = new RegExp(
  `(?:${SECRET_NAMES}|cookies?|secrets|passwords|api_?keys|^(?:pwd|pass|auth|jwt|otp|cvv|card_?number))$`,
  "i",
);

/** Whether a value under this key is a secret, whatever it looks like. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key);
}
