import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shellProgram } from "../../src/classify/shell-program.ts";
import { createCallReader } from "../../src/intake/call-details.ts";
import { createRedact, redactWithin } from "../../src/intake/redact.ts";
import { testConfig, testRuntime } from "../support/runtime.ts";

const redact = createRedact(testConfig());

// Put together here, so that no scanner takes this file for a leak.
const BODY = "Zq81xLm4Tt0bVn7Ks2Wd9Hy5Rc3Jf6Pa8Ue1";
const TOKENS = ["ghp_", "github_pat_", "sk-ant-api03-", "sk-proj-", "xoxb-", "AIza", "sk_live_", "hf_", "glpat-"].map(
  (prefix) => prefix + BODY,
);
const [TOKEN = ""] = TOKENS;

describe("redaction", () => {
  test.each([
    ["postgres://app:s3cr@t@db.internal/shop", "postgres://app:[redacted]@db.internal/shop"],
    [`Authorization: Bearer ${BODY}`, "Authorization: Bearer [redacted]"],
    ['{"token": "abc def", "path": "a"}', '{"token": "[redacted]", "path": "a"}'],
    ['{\\"api_key\\":\\"abc\\"}', '{\\"api_key\\":\\"[redacted]\\"}'],
    ["DB_PASSWORD=hunter2 npm test", "DB_PASSWORD=[redacted] npm test"],
    ["deploy --api-key hunter2 --force", "deploy --api-key [redacted] --force"],
    ["curl -u me:hunter2 https://a.example", "curl -u me:[redacted] https://a.example"],
    ["GET /v1?q=a&key=hunter2&n=1", "GET /v1?q=a&key=[redacted]&n=1"],
    ["Cookie: sid=abc; theme=dark\nnext", "Cookie: [redacted]\nnext"],
    [`a -----BEGIN RSA PRIVATE KEY-----\n${BODY}\n-----END RSA PRIVATE KEY----- b`, "a [redacted] b"],
    [`a -----BEGIN PRIVATE KEY-----\n${BODY}`, "a [redacted]"],
    [`eyJ${BODY}.eyJ${BODY}.${BODY} expired`, "[redacted] expired"],
    [`MAPS_KEY=${BODY} node a.js`, "MAPS_KEY=[redacted] node a.js"],
    [`Incorrect API key provided: ${BODY}.`, "Incorrect API key provided: [redacted]."],
    [`api_key=SecretStr('${BODY}')`, "api_key=SecretStr('[redacted]')"],
    [`git clone https://${BODY}@git.example.com/a`, "git clone https://[redacted]@git.example.com/a"],
    ["DB_PASSWORD=a&b;c next", "DB_PASSWORD=[redacted] next"],
    ["password_prod: hunter2", "password_prod: [redacted]"],
    ["<password>hunter2</password>", "<password>[redacted]</password>"],
    ["CREATE USER a WITH PASSWORD 'hunter2'", "CREATE USER a WITH PASSWORD '[redacted]'"],
    ['{"Cookie": "sid=abc"}', '{"Cookie": "[redacted]"}'],
    ["mail <zoë.o+x@mail.example.co.uk>, a%40example.org", "mail <[email]>, [email]"],
  ])("takes the secret out of %j", (text, redacted) => {
    expect(redact(text)).toBe(redacted);
  });

  test.each([
    "Unexpected token: '<'",
    "Cannot refresh the token: connection refused",
    "Cannot refresh the token: TypeError: rows is not iterable",
    "Cannot reset the password: 503 Service Unavailable",
    "Basic authentication/authorization failed",
    "const token = await load(); password: z.string(); GH_TOKEN=$GH_TOKEN",
    "git push -u origin:main",
    "No value for key defaultRequestTimeoutMillis",
    "max_tokens: 4096, tokens=12",
    "git@github.com:acme/shop.git and react@18.2.0 and logo@2x.png",
    "http://localhost:3000/@vite/client",
    "the task-runner-for-background-jobs at commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
  ])("leaves %j as it is", (text) => {
    expect(redact(text)).toBe(text);
  });

  test("finds a token amid any text, and wherever a long text is cut", () => {
    const around = fc.string({ maxLength: 300 });
    fc.assert(
      fc.property(
        around,
        fc.constantFrom(...TOKENS),
        around,
        fc.integer({ min: 20, max: 400 }),
        (before, token, after, length) => {
          const kept = redactWithin(redact, `${before} ${token} ${after}`, length);
          return kept.length <= length && !kept.includes(BODY.slice(0, 6)) && !kept.includes(BODY.slice(-6));
        },
      ),
      { seed: 3, numRuns: 1000 },
    );
  });

  test("takes users' patterns, and refuses one that matches everywhere", () => {
    expect(createRedact(testConfig({ redaction: { patterns: ["ACME-\\d+"] } }))("ACME-1, ACME-22.")).toBe(
      "[redacted], [redacted].",
    );
    expect(() => testConfig({ redaction: { patterns: ["a*"] } })).toThrow(/matches the empty text/);
  });
});

describe("arguments", () => {
  function read(call, settings = {}) {
    const config = testConfig(settings);
    return createCallReader(
      config,
      createRedact(config),
      [],
    )({ type: "tool_call", tool: "bash", status: "error", ...call });
  }
  const given = { command: "git push", edits: [{ line: 1 }, { line: 2 }], force: true, cwd: null };
  const shape = { command: "string(8)", edits: [{ line: "number" }, "+1 more"], force: "boolean", cwd: "null" };
  const argumentShape = JSON.stringify(shape);

  test.each([
    ["values", "error", { argumentShape, program: "git", argumentValues: JSON.stringify(given) }],
    ["values", "ok", { argumentShape, program: "git", argumentValues: "" }],
    ["shape", "error", { argumentShape, program: "git", argumentValues: "" }],
    ["none", "error", { argumentShape: "", program: "", argumentValues: "" }],
  ])(
    "with captureArguments: %s, a call with status %s keeps no more than it should",
    (captureArguments, status, kept) => {
      expect(read({ status, arguments: given }, { captureArguments })).toMatchObject(kept);
      expect(read({ status, arguments: JSON.stringify(given) }, { captureArguments })).toMatchObject(kept);
    },
  );

  test("a value is redacted for its key, its flag or its sibling, whatever it looks like", () => {
    const args = {
      auth: { user: "a" },
      pin_code: 1234,
      argv: ["x", "--password", "b"],
      headers: [{ name: "Cookie", value: "c" }],
      maps_key: BODY,
      issue_key: "SHOP-1",
      max_tokens: 5,
    };
    expect(JSON.parse(read({ arguments: args }, { redaction: { keys: ["pinCode"] } }).argumentValues)).toEqual({
      auth: "[redacted]",
      pin_code: "[redacted]",
      argv: ["x", "--password", "[redacted]"],
      headers: [{ name: "Cookie", value: "[redacted]" }],
      maps_key: "[redacted]",
      issue_key: "SHOP-1",
      max_tokens: 5,
    });
  });

  test("long JSON text is redacted by its keys too, or left out if it is too much to parse", () => {
    const valuesBeside = (content) =>
      read({ arguments: JSON.stringify({ pinCode: "4711", content }) }, { redaction: { keys: ["pinCode"] } })
        .argumentValues;
    expect(JSON.parse(valuesBeside("a ".repeat(1_100_000))).pinCode).toBe("[redacted]");
    expect(valuesBeside(Array(1_100_000).fill(0))).toBe("");
  });

  test("any arguments give JSON of bounded length", () => {
    const config = testConfig();
    const readCall = createCallReader(config, redact, []);
    const wide = (value) =>
      Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`key${n}`, Array(60).fill(value)]));
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: "binary" }), fc.boolean(), (value, isWide) => {
        const kept = readCall({
          type: "tool_call",
          tool: "bash",
          status: "error",
          arguments: isWide ? wide(value) : value,
        });
        for (const json of [kept.argumentShape, kept.argumentValues]) JSON.parse(json);
        return kept.argumentShape.length < 4000 && kept.argumentValues.length < 16_000;
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  test.each([
    ["ls -la", "ls"],
    ["cd api && CI=1 .venv/bin/pytest -x", "pytest"],
    ["# build it\nsudo timeout 30s make all", "make"],
    [["bash", "-lc", "cd 'my dir'; rg foo"], "rg"],
    ['"C:\\Program Files\\Git\\git.exe" status', "git"],
    ["cd /tmp", "cd"],
    ["$(cat secret) x", ""],
  ])("the program of %j is %j", (command, program) => {
    expect(shellProgram({ command })).toBe(program);
  });

  test("an editor's command is no program", () => {
    expect(read({ tool: "str_replace_editor", arguments: { command: "view" } }).program).toBe("");
  });
});

test("no secret and no address reaches any column of the store", async () => {
  const { send, store } = await testRuntime();
  const text = `${TOKEN} for ann@example.org`;
  const error = { message: text, stack: text, type: text, code: text, class: text };
  await send([
    {
      tool: "bash",
      status: "error",
      error,
      arguments: { command: text, [text]: 1 },
      labels: { note: text, token: "hunter2", maps_key: BODY },
    },
    { tool: "bash", status: "ok", arguments: { command: `${TOKEN.slice(0, 34)} hunter2` } },
  ]);
  const stored = JSON.stringify(
    await Promise.all(["tool_calls", "tool_minutes"].map((table) => store.db.rows(`SELECT * FROM ${table}`))),
  );
  expect(stored).toContain("[redacted] for [email]");
  expect(stored).not.toMatch(/Zq81x|ann@|hunter2/);
});
