import fc from "fast-check";
import { expect, test } from "vitest";
import { createArgumentCapture } from "../../src/intake/arguments.ts";
import { isSecretKey } from "../../src/intake/secrets/names.ts";
import { redactSecrets } from "../../src/intake/secrets.ts";
import { ANY_VALUE_FORMS, GENERATED_FORMS, ORDINARY_TEXTS, SLOT } from "./secret-forms.ts";

const GENERATED = ["Zq81xLm4Tt0b", "Vn7Ks2Wd9Hy5", "Rc3Jf6Pa8Ue1"].join("");
const CHOSEN = "hunter2";

test.each([
  ...ANY_VALUE_FORMS.map((form) => [form, CHOSEN]),
  ...[...ANY_VALUE_FORMS, ...GENERATED_FORMS].map((form) => [form, GENERATED]),
])("no part of the secret in %j is left, and a second redaction changes nothing", (form, secret) => {
  const redacted = redactSecrets(`failed: ${form.replaceAll(SLOT, secret)}`);
  expect(redacted).not.toMatch(new RegExp(`${secret.slice(0, 4)}|${secret.slice(-4)}`));
  expect(redacted).toMatch(/^failed: /);
  expect(redactSecrets(redacted)).toBe(redacted);
});

test.each(ORDINARY_TEXTS)("%j comes back as it was sent", (text) => {
  expect(redactSecrets(text)).toBe(text);
});

test.each([
  [
    "\u001b[1mpassword\u001b[0m   = \u001b[32m'a b'\u001b[0m",
    "\u001b[1mpassword\u001b[0m   = \u001b[32m'[redacted]'\u001b[0m",
  ],
  ["a%3D1%26password%3Dabc%26b%3D2", "a%3D1%26password%3D[redacted]%26b%3D2"],
  [
    "TOKEN=Ab12Cd\nS3B_URL=x\nsecret=Ab12Cd\n2026-03-02T10:00 up",
    "TOKEN=[redacted]\nS3B_URL=x\nsecret=[redacted]\n2026-03-02T10:00 up",
  ],
  ["a=1&password=ab%26cd&b=2", "a=1&password=[redacted]&b=2"],
  ["to ann\u001b[31m@\u001b[0mexample.org\\n", "to [email]\\n"],
])("only the secret of %j changes", (text, redacted) => {
  expect(redactSecrets(text)).toBe(redacted);
});

test.each([
  { command: ["curl", "-u", `ann:${CHOSEN}`] },
  { command: "mysql", args: ["-u", "root", `-p${CHOSEN}`] },
  { steps: [["sshpass", "-p", `two ${CHOSEN}`, "ssh"]] },
  { lines: ["- name: DB_PASSWORD", `  value: ${CHOSEN}`] },
  { env: [{ Name: "API_TOKEN", Value: CHOSEN }] },
  { selector: 'input[name="password"]', text: CHOSEN },
  { "\u001b[1mpassword\u001b[0m": CHOSEN },
  { ｐａｓｓｗｏｒｄ: CHOSEN },
  { dsn: GENERATED },
  { command: "htpasswd", args: ["-b", "users", "ann", CHOSEN] },
  { GITHUB_TOKEN_READ_ONLY: GENERATED },
])("the arguments %j lose their secret", (args) => {
  const kept = createArgumentCapture(redactSecrets, isSecretKey).values(args);
  expect(kept).toContain("[redacted]");
  expect(kept).not.toMatch(/hunter|Zq81/);
});

const DISGUISES = [
  (text, at) => `${text.slice(0, at)}\u001b[01;31m\u001b[K${text.slice(at)}`,
  (text, at) => `${text.slice(0, at)}\u200b${text.slice(at)}`,
  (text) => text.replaceAll(" ", "\u00a0 \t"),
  (text) => text.replaceAll("\n", "\r\n"),
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(JSON.stringify(text)),
  (text) => encodeURIComponent(text),
];

test("no disguise hides a secret that is found without it", () => {
  const isPlain = (form) => /^[\n -~]*$/.test(form) && !/[\\%&^]/.test(form);
  const form = fc.constantFrom(...[...ANY_VALUE_FORMS, ...GENERATED_FORMS].filter(isPlain));
  fc.assert(
    fc.property(form, fc.constantFrom(...DISGUISES), fc.nat(), (given, disguise, place) => {
      const text = given.replaceAll(SLOT, GENERATED);
      expect(redactSecrets(disguise(text, place % text.length))).not.toMatch(/Zq81x|a8Ue1/);
    }),
    { seed: 8, numRuns: 2000 },
  );
});

test("a key is found wherever a line's end cuts it", () => {
  for (const text of [`using ghp_${GENERATED} failed`, `API_KEY=${GENERATED}`, `postgres://app:${GENERATED}@db/x`]) {
    const start = text.indexOf(GENERATED);
    for (let cut = start + 1; cut <= start + GENERATED.length - 4; cut++) {
      expect(redactSecrets(`${text.slice(0, cut)}\n${text.slice(cut)}`)).not.toMatch(/Zq8|Ks2|Ue1/);
    }
  }
});

test("of any text, all that is not replaced stays as it was, in its order", () => {
  const pieces = [
    "password",
    "=",
    ": ",
    " ",
    "  ",
    '"',
    "\\",
    "\\n",
    "\n",
    "%3D",
    "%",
    "\u001b[0m",
    "&amp;",
    "a1",
    "@",
    "é",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, (given) => {
      const kept = redactSecrets(given).split("[redacted]");
      const literal = (part) => part.replace(/[\\[\]]/g, "\\$&");
      expect(given).toMatch(new RegExp(`^${kept.map(literal).join("[^]+")}$`));
      if (!given.includes("password")) expect(kept).toEqual([given]);
    }),
    { seed: 9, numRuns: 2000 },
  );
});
