// Passwords in the arguments of well-known programs.

/** From one word of a command to the next, on a line or in a list as JSON, Python or YAML prints it. */
export const NEXT_WORD = String.raw`(?:["'], ?\n? ?["']|["']? ?\n ?- ["']?|["']? ["']?)`;
/** A word of a command: to its closing quote, if it has an opening one. */
export const WORD = String.raw`(?:(?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')|[^\s"'\x60\\]+)`;
const ANY = String.raw`[^\s"'|;&]{1,200}`;
const USER = String.raw`[\w.@-]{1,100}`;
/** The arguments up to an option, within one command. */
const EARLIER_WORDS = String.raw`(?:[^\n|;&]|(?<=[,[])\n|\n(?= ?- )){0,200}?(?<=[\s"'])`;

/** A program, and the option that takes its password. */
const PASSWORD_OPTIONS: [program: string, option: string][] = [
  [String.raw`mysql\w{0,5}|mariadb(?:-[a-z]{4,6})?|7z[az]?|(?:un)?rar`, String.raw`-p(?=[^\s"']|["'][^\s,\]])["']?`],
  ["sshpass", `-p${NEXT_WORD}?`],
  [
    `(?:docker|podman|helm|az|oc|cf|skopeo|buildah|nerdctl|oras)${NEXT_WORD}(?:(?:registry|acr)${NEXT_WORD})?login`,
    `-p${NEXT_WORD}?`,
  ],
  ["kubectl|oc", String.raw`--from-literal[= ]["']?[\w.-]{1,100}=(?<=secret[^\n]{1,300})`],
  ["redis-cli", `(?:-a|--pass)${NEXT_WORD}`],
  ["sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool|[io]sql", `-P${NEXT_WORD}`],
  ["ldap[a-z]{3,6}", `-w${NEXT_WORD}`],
  ["ssh-keygen", `-[NP]${NEXT_WORD}`],
  ["openssl", `(?:pass:|-k${NEXT_WORD})`],
  ["keytool|jarsigner", `-(?:store|key)pass${NEXT_WORD}`],
  ["smbclient", String.raw`-U${NEXT_WORD}[\w.\\/-]{1,60}%`],
  ["curl", String.raw`(?:-b|--cookie)${NEXT_WORD}(?=[\w.-]{1,100}=)`],
  [`gh${NEXT_WORD}secret`, `(?:-b|--body)${NEXT_WORD}`],
  [
    "mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine|user(?:add|mod)|unlock-keychain|beeline|rabbitmqadmin",
    `-p${NEXT_WORD}`,
  ],
  ["add-(?:generic|internet)-password", `-w${NEXT_WORD}`],
  ["plink|pscp|psftp|putty", `-pw${NEXT_WORD}`],
  ["snmp[a-z]{3,8}", `-[cAX]${NEXT_WORD}`],
  ["mysqladmin|nmcli", `password${NEXT_WORD}`],
  ["redis-cli", `(?:auth|AUTH)${NEXT_WORD}(?:default${NEXT_WORD})?`],
  ["curl", `-[A-Za-z]{1,5}u${NEXT_WORD}${USER}:`],
  ["https?(?!:)|xh", `(?:-a|--auth)${NEXT_WORD}${USER}:`],
  ["skopeo|podman|buildah", `--(?:src-|dest-)?creds(?:=|${NEXT_WORD})${USER}:`],
  ["lftp", `-u${NEXT_WORD}${USER},`],
  ["[wx]freerdp3?", "/p:"],
];

/** The words that stand before a password that is given by its position. */
const PASSWORD_POSITIONS: string[][] = [
  ["htpasswd", `-(?=[A-Za-z]{0,4}n)(?=[A-Za-z]{0,4}b)[A-Za-z]{2,5}`, ANY],
  [
    "htpasswd",
    `(?:-[A-Za-z]${NEXT_WORD}){0,3}-(?![A-Za-z]{0,4}n)[A-Za-z]{0,4}b[A-Za-z]{0,4}(?:${NEXT_WORD}-[A-Za-z]){0,3}`,
    ANY,
    ANY,
  ],
  ["rabbitmqctl", "(?:add_user|change_password|authenticate_user)", ANY],
  ["net", "user", String.raw`${ANY}(?= \S+ /(?:add|domain))`],
  ["net use [^\\n]{1,200}?/user:\\S{1,100}(?! /)"],
  ["mc", "alias", "set", ANY, ANY, ANY],
  ["wpa_passphrase", ANY],
  ["(?:vault|cargo)", String.raw`login(?=\W{1,4}[\w.-]{0,60}\d)`],
  ["ngrok", `(?:config${NEXT_WORD}add-)?authtoken`],
  ["config", String.raw`(?:(?:set|--global)${NEXT_WORD}){1,2}[\w.-]{0,60}[._](?:token|password|secret)`],
];

export const PROGRAM_PASSWORDS: RegExp[] = [
  ...PASSWORD_OPTIONS.map(([program, option]) => String.raw`\b(?:${program})\b${EARLIER_WORDS}${option}`),
  ...PASSWORD_POSITIONS.map((words) => String.raw`\b${words.join(NEXT_WORD)}${NEXT_WORD}`),
].map((lead) => new RegExp(`(${lead})(?![-<])${WORD}`, "g"));

/** Each of these commands has one of these, or a secret's name. */
export const PROGRAM_CLUE =
  /[\s"']-(?:[abcknpsuwx]|[a-z]{1,5}u\b|-user|-proxy)|rabbitmqctl|\bnet\W{1,4}use|\bmc\W{1,4}alias|freerdp/;
