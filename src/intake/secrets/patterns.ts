// These read normalized text, in which blanks are single and nothing is escaped. Each starts at a fixed word or at
// the start of a run of characters, and looks ahead only a bounded way, so that none reads the same text again and again.
import { anyOf } from "../../shared/pattern.ts";
import { SECRET_NAME } from "./names.ts";
import { NEXT_WORD, PROGRAM_CLUE, PROGRAM_PASSWORDS, WORD } from "./programs.ts";

export interface SecretPattern {
  /** The first group, if there is one, introduces the secret and is kept. The rest of the match is the secret. */
  pattern: RegExp;
  /** Every match holds this, and looking for it is much quicker than looking for a match. */
  needs?: RegExp;
  isHarmless?(value: string, match: RegExpExecArray): boolean;
}

/** A pattern that ignores case, written with the parts below. */
function pattern(source: TemplateStringsArray, ...parts: string[]): RegExp {
  return new RegExp(String.raw(source, ...parts), "gi");
}

const toSecretPattern = (given: RegExp | SecretPattern): SecretPattern =>
  given instanceof RegExp ? { pattern: given } : given;

/** Credentials that their issuers mark with a prefix. */
export const MARKED_TOKEN = anyOf(
  "g",
  /gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|dt|rt|ptt|cbt|oas|agent)-[\w-]{16,}/,
  /xox[abcdeprs][-.][\w.-]{10,}|xapp-\d-[\w-]{10,}/,
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}/,
  /(?:[sr]k_(?:live|test)|whsec|lin_(?:api|oauth)|sntry[su]|lsv2_(?:pt|sk)|do[opr]_v1|shp(?:at|ss|ca|pa))_[\w+/=]{16,}/,
  /(?:npm|hf|gsk|r8|ntn|sbp|glsa|glc|pcsk|e2b|vc[piark]|phx|rubygems)_[A-Za-z0-9]{30}\w*/,
  /pypi-AgE[\w-]{30,}|dckr_(?:pat|oat)_[\w-]{20,}|ATATT[\w=-]{30,}|hv[sbr]\.[\w-]{24,}|dapi[0-9a-f]{32}|AGE-SECRET-KEY-1\w{20,}/,
  /SG\.[\w-]{16,32}\.[\w-]{16,}|sb_secret_[\w-]{20,}|\bfc-[0-9a-f]{32}|sk-(?:ant|proj|svcacct|or-v1)-[\w-]{20,}/,
  /(?:figd_|ops_eyJ|PMAK-|NRAK-|tskey-[a-z]{3,8}-|pscale_(?:tkn|pw)_|dp\.(?:pt|st|sa)\.|pul-(?=[\da-f]{40}))[\w.=-]{24,}/,
  // Words such as "task-" end alike, and no key is all small letters and hyphens.
  /(?<![A-Za-z0-9])(?:sk|xai|pplx|tvly|nvapi)[-_](?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{20,}/,
  // A JSON Web Token, whole or cut short.
  /eyJ(?<!eyJ[\w-]{0,2000}?eyJ)[\w-]{8,2000}(?:\.[\w-]+){1,4}/,
);

/** What a file viewer, `grep -n`, a diff or a quotation puts before each line. */
const MARGIN = String.raw`(?: ?(?:[\w./-]{1,80}[:-])?\d{1,6}[:→| -])? ?(?:[-+>|#] ?)?`;
const NEXT_LINE = String.raw` ?\n${MARGIN}`;
const KEY_LINE = String.raw`[A-Za-z\d+/=]`;
const KEY_START = /MI[IG]|b3Blbn|LS0tLS/;
const LONG_RUN = /[^\s]{64}/;

const PRIVATE_KEYS: SecretPattern[] = [
  // One that was cut short runs to the end of the text.
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,50}-----|$)/g,
  // The start of a key in PKCS #8, PKCS #1 or OpenSSH's format, or of PEM that is in Base64 again.
  new RegExp(
    `(?:MI[IG][A-Za-z\\d+/]{1,3}(?:IBA[AD]|AgEA)|b3BlbnNzaC1rZXktdjE|LS0tLS1CRUdJTi)${KEY_LINE}{16,}(?:${NEXT_LINE}${KEY_LINE}{20,})*`,
    "g",
  ),
  // Whole lines from the middle of one.
  {
    needs: LONG_RUN,
    pattern: new RegExp(
      `(?<!${KEY_LINE})(?=${KEY_LINE}{0,63}[G-Z])(?=${KEY_LINE}{0,63}[g-z])(?=${KEY_LINE}{0,63}\\d)${KEY_LINE}{64,76}(?:${NEXT_LINE}${KEY_LINE}{64,76})+(?:${NEXT_LINE}${KEY_LINE}+$)?`,
      "gm",
    ),
  },
].map(toSecretPattern);

/** The last line of a private key. What comes before it is found by `startOfKeyBefore`. */
export const KEY_END = /-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_BREAK = `(?:${NEXT_LINE}| )`;
const KEY_BODY_BEFORE = new RegExp(
  `(?<=((?:${KEY_LINE}{16,}${KEY_BREAK}?){1,200}(?:(?<=${KEY_LINE}{16}${KEY_BREAK})${KEY_LINE}{1,15}${KEY_BREAK}?)?))`,
  "y",
);

/** Where the lines of Base64 that lead up to this place begin. */
export function startOfKeyBefore(text: string, end: number): number {
  KEY_BODY_BEFORE.lastIndex = end;
  return end - (KEY_BODY_BEFORE.exec(text)?.[1]?.length ?? 0);
}

const QUOTED = String.raw`"(?:[^"\\\n]|\\.){1,1000}"|'[^'\n]{1,1000}'|\x60[^\x60\n]{1,1000}\x60`;
const BARE = String.raw`["']{0,3}[^\s"'\x60,;&(){}[\]<>\\=:][^\s"'\x60,;&)}\]<>\\]*`;
const VALUE = `(?:${QUOTED}|${BARE})`;
/** What may stand before a string in code: `b"…"`, `SecretStr("…")`. */
const STRING_OPENING = String.raw`(?:(?:[bufr@]|(?:Secret\w{0,8}|Some|String::from|new String)\()(?=["']))?`;
const NAME_CLOSING = String.raw`["'\x60*]{0,2}\]{0,2}\??`;
const SIGN = String.raw` ?(?:=>|(?:[:?]|\?\?|\|\|)=|<-(?= ?["'])|[:=])(?:\*\* |(?!\*\* ) ?)`;
const TYPE = String.raw`&?(?:'static )?[a-z][\w.]{0,30}(?:[<[(][^\n=]{1,40}[>\])])?\??(?: \| \w{1,20}){0,3}`;

/** Secrets known by the place that they have in an address, a header, a command or a statement. */
const PLACED: SecretPattern[] = [
  /(:\/\/[^\s:/]{0,128}:)(?!\d{1,5}(?:[/?#]|\s|$))(?=[^\s"'<>@]{0,256}@)[^\s"'<>]{0,256}?[^\s"'<>/]{1,128}(?=@[\w[])/g,
  /(:\/\/)[\w-]{20,256}(?=@[\w[]|:x-oauth-basic@|:@)/g,
  // DSNs with no scheme: Go's for MySQL, any with a port, and Oracle's.
  {
    needs: /@/,
    pattern:
      /((?<![\w.:/@-])[\w.-]{1,64}:)(?!\/\/|git@)(?<!npm:|jsr:|uses:|mailto:)[^\s"']{1,256}(?=@(?:(?:tcp[46]?|unix)?\([\w./[]|\/\w|[\w.-]{1,100}:\d{2,5}\b|[a-z][\w.-]{0,100}\/\w))/g,
  },
  /((?:jdbc:oracle:\w{1,8}:|\bsqlplus (?:-\w{1,10} )?)\w{1,64}\/)[^\s"'@]{1,128}(?=@)/g,
  { needs: /@\/\//, pattern: /((?<![\w./-])\w{1,64}\/)[^\s"'@/]{1,128}(?=@\/\/)/g },
  pattern`(dsn["']? ?[:=] ?["']?[\w.-]{1,64}[:/])(?!\/\/)[^\s"']{1,256}(?=@)`,
  // A password's hash, as in /etc/shadow and .htpasswd.
  /(\$(?:[156y]|2[aby]|apr1|argon2i?d?)\$)[\w./=,+]{1,60}\$[\w./$+]{8,}/g,
  // A line of .pgpass
  {
    needs: /:(?:[56]432|\*):/,
    pattern: /((?<![\w.*-])[\w.*-]{1,100}:(?:[56]432|\*):[\w*-]{1,64}:[\w*-]{1,64}:)[^\s"']+/g,
  },
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|\.webhook\.office\.com\/webhookb2\/)[\w/@-]+/g,
  /(api\.telegram\.org\/bot)\d{5,12}:[\w-]+/g,
  /(\b(?:[Bb]earer|BEARER|[Bb]asic)(?:[ +]|(?<=r) ?\n ?(?=[\w.-]{0,40}\d)))(?=[\w~+/.-]{1,60}[\dA-Z=]|[a-z]{20})[\w~+/.=-]{8,}/g,
  pattern`(\bauthorization["']?[:=,] ?\[?b?["']?(?:bearer|basic|token|bot|digest|api-?key|key|negotiate|ssws) )[^\s"'\x60\\\]]+`,
  pattern`(\bcookie["']?(?::|=|, ?b?(?=["'])) ?\[?["']?)[\w.-]{1,100}=[^\n"'\\]+`,
  pattern`([?&](?:key|sig|signature|auth|pwd?|pass|jwt|x-(?:amz|goog)-signature|code(?==[\w/.-]{20}))=)[^\s&"'<>]+`,
  new RegExp(
    String.raw`((?<!push|run|exec)[\s"'](?:-u|--(?:proxy-)?user)(?:=["']?|${NEXT_WORD})?(?!-)[\w.@-]{1,100}:)(?!\d{1,5}[\s"'])[^\s"'\\]+`,
    "g",
  ),
  ...PROGRAM_PASSWORDS,
  pattern`((?:--[a-z-]{0,30}?|(?<=[\s"'])-)${SECRET_NAME}${NEXT_WORD})(?![-<[])${WORD}`,
  /(\bENV [A-Z_]{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ["']?)(?!\$)[^\s"']+/g,
  pattern`(\b(?:echo|printf) (?:-n )?["']?)[^\s"'$]{1,200}(?=["']? ?\| ?(?:sudo -S|[^\n|]{1,200}--(?:password-stdin|with-token)))`,
  pattern`(\b(?:echo|printf) ["']?[\w.-]{1,64}:)[^\s"']{1,200}(?=["']? ?\| ?(?:sudo )?chpasswd)`,
  // What was typed at a prompt of sudo or Git.
  pattern`(\bpassword for (?:'[^'\n]{1,200}'|[\w.@-]{1,64}): )(?=\S{0,60}\d)\S{6,200}(?= ?(?:\n|$))`,
  pattern`(\bConvertTo-SecureString (?:-String )?["'])[^"'\n]{1,200}`,
  // A user and a password as a pair in code.
  pattern`((?:\bauth ?= ?|BasicAuth|NetworkCredential|PasswordCredentials|\.login)\(["'][^"'\n]{0,100}["'], ?["'])[^"'\n]{1,200}`,
  /(\bgetConnection\([^\n,]{1,300}, ?"[^"\n]{0,100}", ?")[^"\n]{1,200}/g,
  /(\bjwt\.(?:sign|verify|encode|decode)\((?:\w{1,40}|\{[^\n}]{0,200}\}), ?["'])[^"'\n]{1,200}/g,
  // A form, in HTML and as it is posted.
  pattern`(<input [^<>]{0,200}?${SECRET_NAME}["'][^<>]{0,200}? value=["'])[^"'<>]{1,200}`,
  pattern`(form-data; name="[\w-]{0,60}?${SECRET_NAME}"\n\n)[^\n]{1,200}`,
  // PostgreSQL repeats a value that breaks a constraint.
  pattern`(${SECRET_NAME}\)=\()[^\n)]{1,500}`,
  // SQL, XML, .netrc and ODBC
  pattern`(\b(?:(?:with|encrypted|login|(?:user|role) \S{1,64}) password|identified(?: with \w{1,40})? by|set password for \S{1,100} =) ')[^'\n]{1,200}`,
  pattern`(<[\w:]{0,30}${SECRET_NAME}(?: [^<>\n]{1,200})?>\s{0,2}(?:<!\[CDATA\[)?)[^<\s\]][^<\n]{0,200}?(?=(?:\]\]>)?\s{0,2}<\/)`,
  /(\blogin \S{1,100}\s{1,8}password )(?!(?:is|was|must)\b)\S+/g,
  pattern`(\b(?:pwd|password)=\{)[^}\n]{1,200}(?=\}(?:;|$))`,
  /(^ ?(?:requirepass|masterauth) )\S+/gm,
  // In a file of variables, a value runs to the end of the word, whatever signs it holds.
  /((?:PASSWORD|SECRET)=)(?!\$[{A-Z])[^\s"'`\\]+/g,
  /(_AUTH=["']?[\w.@-]{1,100}:)(?!\/\/)[^\s"'`\\]+/g,
].map(toSecretPattern);

/** What follows a secret's name in code and in error messages, and is no secret. */
const HARMLESS_VALUE = anyOf(
  "",
  /^(?:[Ss]tring|str|SecretStr|boolean|number|null|[Nn]one|nil|undefined|[Tt]rue|[Ff]alse|await|new|[Bb]earer|[Bb]asic|[Tt]oken)[.:]?$/,
  /^(?:[Rr]equired|[Mm]issing|[Ii]nvalid|[Ee]xpected|[Ee]xpired|[Mm]ust|[Nn]ot?)[.:]?$/,
  // YAML's sign for a value on the next lines, and a generic type.
  /^\|[-+]?$|^Option(?:al\[.*)?$/,
  // A field that holds the secret, and a template that is filled in with it.
  /^(?:[A-Za-z]{1,30}\.){1,4}[A-Za-z_]{0,30}(?:[Tt]oken|[Pp]assword|[Ss]ecret|Key|_key)$/,
  /^["'`](?:[A-Za-z]{1,10} )?\$?\{[A-Za-z_.#]{1,80}\}["'`]$/,
  // A call, or a variable that a shell or a template fills in.
  /^[A-Za-z_.]{1,80}\($|^\$(?:\{|[A-Z_]{1,80}$)/,
);
/** How the cause opens in "Cannot refresh the token: TypeError: …". Classes are told by it. */
const CAUSE = /^(?:[A-Z][A-Za-z]{0,40}(?:Error|Exception):?|E[A-Z]{3,14}:?|HTTP|[45]\d\d:?|[A-Z][a-z]{1,14})$/;

/** Whether `name: value` is part of a sentence. A password can be any word, so it gets less benefit of the doubt. */
function isSentence(value: string, { 0: whole, 1: lead = "", index, input }: RegExpExecArray): boolean {
  if (!/[^ ]: ?$/.test(lead)) return false;
  const [before, after] = [input.slice(Math.max(0, index - 9), index), input.charAt(index + whole.length)];
  if (after === " " && CAUSE.test(value)) return true;
  if (/pass|pw|[^ -~]/i.test(lead)) return false;
  // "Unexpected token: '<'", "src/token:12:3" and "Cannot refresh the token: connection refused"
  if (value.length < 8 && /expected $|\/$/i.test(before)) return true;
  return /^[a-z]{1,15}$/.test(value) && (after === " " || /[a-z] $/.test(before));
}

const isCode = (value: string): boolean => HARMLESS_VALUE.test(value);
/** Where no sign joins a name and a value, words and other names follow the name as often as a secret does. */
const isCodeOrWords = (value: string): boolean => isCode(value) || !/\d/.test(value) || !/[A-Za-z]/.test(value);

/** Secrets known by their name. */
const NAMED: SecretPattern[] = [
  {
    pattern: pattern`(${SECRET_NAME}${NAME_CLOSING}${SIGN}${STRING_OPENING})${VALUE}`,
    isHarmless: (value, match) => isCode(value) || isSentence(value, match),
  },
  ...[
    // With a type, or as what a variable falls back on.
    pattern`(${SECRET_NAME}\??(?: ?: ?${TYPE}| (?:string|text)|\[\d{0,4}\]) ?= ?${STRING_OPENING})(?:${QUOTED})`,
    pattern`(${SECRET_NAME}["']?[\])]? (?:\|\||\?\?|or) )(?:"[^"\s]{6,200}"|'[^'\s]{6,200}')`,
    pattern`((?:\bset\w{0,20}?|\bwith\w{0,20}?|\.)${SECRET_NAME}\()(?:${QUOTED})`,
    pattern`(\b(?:define|setenv|putenv|getenv|environ\.(?:get|setdefault)|set\w{0,20}|fill|type)\(["'][\w#.-]{0,60}?${SECRET_NAME}["'], ?)(?:${QUOTED})`,
    // The name and the value as two fields, in either order: Kubernetes, Terraform, XML, property lists.
    pattern`(${SECRET_NAME}["']?(?:, ?| \{| )?(?:${NEXT_LINE})?["']?(?:(?:parameter)?value|default)["']? ?[:=] ?(?:[|>]-?${NEXT_LINE})?)${VALUE}`,
    pattern`(\bvalue["']? ?[:=] ?)(?:${QUOTED}|[^\s"',]{1,200})(?=,?(?: |${NEXT_LINE})?(?<!- )["']?(?:name|key)["']? ?[:=] ?["']?[\w.-]{0,60}?${SECRET_NAME}\b)`,
    pattern`(${SECRET_NAME}<\/(?:key|name)>\s{0,2}<(?:string|value)>)[^<\n]{1,200}`,
    pattern`(${SECRET_NAME}["']?(?:: [|>][-+]?| ?= ?(?:"{3}|'{3}|<<[-~]?\w{1,20}))${NEXT_LINE})\S+`,
    // After a YAML anchor, and as Terraform shows a change.
    pattern`(${SECRET_NAME}: &\w{1,40} )${VALUE}`,
    pattern`(${SECRET_NAME} = "[^"\n]{0,200}" -> )(?:${QUOTED})`,
    // As PHP dumps and serializes it.
    pattern`(${SECRET_NAME}"(?:\]=>\s{1,3}string\(\d{1,4}\) |;s:\d{1,4}:))(?:${QUOTED})`,
    // Pydantic repeats the value below the field's name.
    pattern`(${SECRET_NAME}\n [^\n]{1,200}?\binput_value=)(?:${QUOTED})`,
  ].map((found) => ({ pattern: found, isHarmless: isCode })),
  ...[
    // Alone on the next line, in a pair, in a table, after `set`, or in a sentence.
    pattern`(${SECRET_NAME}["']? ?[:=]${NEXT_LINE})(?:${QUOTED}|[^\s:]{6,200}(?= ?(?:\n|$)))`,
    pattern`(${SECRET_NAME}["'], ?b?)(?:"[^"\s]{6,200}"|'[^'\s]{6,200}')(?= ?[)\]])`,
    pattern`(${SECRET_NAME}\x60? [|│] )[^\s|│]{6,200}(?= ?[|│\n]|$)`,
    pattern`(${SECRET_NAME}<\/t[dh]>\s{0,2}<td>)[^\s<]{6,200}`,
    pattern`((?:_[a-z]{0,20}?|\n ?)${SECRET_NAME} )[^\s"';]{6,200}(?=;? ?(?:\n|$))`,
    // Names too short to go by alone.
    pattern`((?:(?<![a-z])(?:pwd?|pass)|[_"]auth)["']? ?[:=] ?["']?)(?![/~.$]|[a-z]:\\)[^\s"',;&)]{6,200}(?![^\s"',;&)])`,
    pattern`((?:\bsetx?|\bsetenv|#define) [\w/.:@-]{0,100}?[_:.]\w{0,20}?${SECRET_NAME} )${VALUE}`,
    pattern`(pass(?:word|phrase) (?:(?:for \S{1,64} )?(?:is|was):? ["']?|["']))[^\s"']{6,200}`,
  ].map((found) => ({ pattern: found, isHarmless: isCodeOrWords })),
];

/** Generated text changes between letters and digits more often than any name does. */
function looksGenerated(value: string): boolean {
  const changes = value.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0;
  // A path or a name in parts has digits too.
  return /[/_-]/.test(value) ? changes >= 3 && /[A-Z]/.test(value) && /[a-z]/.test(value) : changes >= 2;
}

/** A name such as `key` is too common to go by, and so is a sentence, unless the value looks generated. */
const GENERATED: SecretPattern[] = [
  {
    pattern: pattern`((?:key|token|secret|auth|_pat)(?:[_-][a-z\d]{1,8})?(?: provided| is)?["']?[:= ]{1,3}(?:\w{1,20}\()?["']?)(?:(?=[a-z+]{0,60}\d)[a-z\d+]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}-)[\w+/=-]*`,
  },
  {
    // Within a few words of a secret's name, however the two are joined.
    needs: /[\w+/-]{16}/,
    pattern: pattern`((?:${SECRET_NAME}s?|\bpwd?|\bpass|\bauth|\bjwt|\bcreds|[_-]keys?|_salt|(?:dsn|conn(?:ection)?_?str(?:ing)?)(?=["']? ?[:=] ?["']?[\w+/-]{16})|\b(?:session(?:_?id)?|sid)(?==)|\bvault login|\bPrivate-Lines)(?:_\w{1,20})?(?:\W{1,12}\w{1,12}){0,4}?\W{0,12}(?:[^\w/.\\+%-]|=\+))\w[\w+/-]{15,500}={0,2}(?![\w+/-]|\.\w{1,4}\b)`,
    isHarmless: (value, { 1: lead = "" }) =>
      !looksGenerated(value) ||
      // A commit or a digest.
      /^(?:[\da-f]{40}|[\da-f]{64})$/.test(value) ||
      /^(?:req|msg|call|toolu|resp|run|sess|org|user|cus)[_-]/.test(value) ||
      /(?:(?<!session)[\W_](?:id|sha\d{0,3}|commit|request|trace|session(?!=)|hash|digest|job|run|at|in|for)|[a-z]Id)\W{1,4}$/.test(
        lead,
      ),
  },
];

export const SECRET_PATTERNS: readonly SecretPattern[] = [...PRIVATE_KEYS, ...PLACED, ...NAMED, ...GENERATED];

export const EMAIL =
  /(?<![\w.%+\u00c0-\u024f-])(?!git@)[\w.%+\u00c0-\u024f-]{1,256}(?:@|%40)(?!\d+\.\d|\dx\.)(?:[a-z0-9\u00c0-\u024f-]{1,63}\.){1,8}(?!(?:[jt]sx?|service)\b)[a-z]{2,24}(?![a-z])/gi;

/** Each is searched for by itself, which is several times quicker than one search for all. */
const CLUES = [
  /@|%40|-----|\$(?:[156y]|2[aby]|apr1|argon2)|[?&](?:sig|x-|code)|:(?:[56]432|\*):/i,
  /key|auth|pass|jwt|dsn/i,
  /pw|MI[IG]|sid=|hook/i,
  /bearer|basic|cookie|creds|login|_salt|_pat\b|b3Blbn|LS0tLS|secure/i,
  /telegram|session(?:_?id)?=|private-lines|identified|conn(?:ection)?_?str|credential|getconnection/i,
  new RegExp(PROGRAM_CLUE, "i"),
  /(?<![a-z\d+/])[a-z\d+/]{64}/i,
  new RegExp(SECRET_NAME, "i"),
];

/** All but a marked token needs a clue, and most text has none. */
export const hasClue = (text: string): boolean => CLUES.some((clue) => clue.test(text));

/** A text of one word has no surroundings that could give a secret away, so only its own marks can. */
export const isPlainWord = (text: string): boolean => /^[\w-]*$/.test(text) && !KEY_START.test(text);
