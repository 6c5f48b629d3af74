const TOOLS = [
  "read_file",
  "read_file",
  "read_file",
  "grep",
  "grep",
  "shell",
  "shell",
  "edit_file",
  "edit_file",
  "fetch",
];
const MODELS = ["gpt-5.5", "claude-opus-4-7", "gemini-3-pro", "kimi-k2", "deepseek-v4"];
const ERRORS = [
  (n) => ({
    type: "Error",
    code: "ENOENT",
    message: `ENOENT: no such file or directory, open '/repo/src/file${n}.ts'`,
  }),
  (n) => ({ message: `Command failed with exit code 1\nFAIL test/case${n}.test.ts\n  expected ${n} to be ${n + 1}` }),
  (n) => ({ type: "TimeoutError", message: `no answer after ${30_000 + (n % 100)} ms` }),
  (n) => ({ message: `String to replace not found in file: const value${n} = compute()` }),
  (n) => ({
    type: "TypeError",
    message: "Cannot read properties of undefined (reading 'lines')",
    stack: `TypeError: Cannot read properties of undefined\n    at applyEdit (/app/src/edit.js:${n % 90}:3)\n    at run (/app/src/loop.js:8:1)`,
  }),
];

/** Stand for the parts that change with every request. */
const [SERIAL, COHORT, TIME] = ["#serial#", "#cohort#", "0000-00-00T00:00:00.000Z"];
const SESSIONS = 500;
/** Sessions come and go: each lasts for about forty calls. */
const CALLS_PER_COHORT = 40 * SESSIONS;

function call(n) {
  const tool = TOOLS[(n * 7) % TOOLS.length];
  const session = (n * 31) % SESSIONS;
  const fails = n % 19 === 0;
  return {
    type: "tool_call",
    id: `call_${SERIAL}_${((n * 2654435761) % 2 ** 32).toString(36)}`,
    time: TIME,
    sessionId: `${COHORT}-5f0c-4b7e-9d21-${`${session}`.padStart(12, "0")}`,
    tool,
    model: MODELS[session % MODELS.length],
    status: fails ? "error" : "ok",
    durationMs: (n * 37) % 2000,
    resultSize: (n * 101) % 20_000,
    arguments:
      tool === "shell" ? { command: `npm test -- test/case${n}.test.ts` } : { path: `src/lib/file${n}.ts`, limit: 200 },
    ...(fails && { error: ERRORS[n % ERRORS.length](n) }),
    harnessVersion: "1.4.2",
    labels: { os: session % 3 ? "linux" : "darwin" },
  };
}

function offsetsOf(buffer, text) {
  const offsets = [];
  for (let at = buffer.indexOf(text); at >= 0; at = buffer.indexOf(text, at + 1)) offsets.push(at);
  return offsets;
}

/**
 * Gives bodies of `size` calls, a twentieth of them failed, with new ids and the present time. They are patched and not
 * written anew, so that the sender takes little of the CPU that it shares with the service.
 */
export function bodyMaker(size) {
  const templates = Array.from({ length: Math.ceil(20_000 / size) }, (_, body) => {
    const bytes = Buffer.from(
      Array.from({ length: size }, (_, n) => `${JSON.stringify(call(body * size + n))}\n`).join(""),
    );
    return { bytes, offsets: [SERIAL, COHORT, TIME].map((text) => offsetsOf(bytes, text)) };
  });
  let made = 0;
  const hex = (number) => Math.floor(number).toString(16).padStart(8, "0");
  return () => {
    const { bytes, offsets } = templates[made % templates.length];
    const body = Buffer.from(bytes);
    const values = [hex(made), hex((made++ * size) / CALLS_PER_COHORT), new Date().toISOString()];
    for (const [part, value] of values.entries()) for (const at of offsets[part]) body.latin1Write(value, at);
    return body;
  };
}
