import { execFileSync } from "node:child_process";
import { generateText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { classify } from "../../src/classify/classify.ts";
import { fingerprintOf } from "../../src/classify/fingerprint.ts";
import { loadRules } from "../../src/classify/load-rules.ts";
import { planLinks } from "../../src/classify/plan-links.ts";
import { readError } from "../../src/classify/read-error.ts";

const rules = loadRules({ rules: [], expectedClasses: {}, folder: "." });
const shippedExamples = rules.flatMap(({ examples }) => examples);

function read(error) {
  const empty = { tool: "job", message: "", type: "", code: "", stack: "", program: "", declaredClass: "" };
  const failure = { ...empty, ...(typeof error === "string" ? { message: error } : error) };
  const facts = readError(failure);
  return { ...fingerprintOf(facts, failure), errorClass: classify(rules, facts, undefined).errorClass };
}

describe("a command that only the message names", () => {
  test.each([
    "Command '['PROGRAM', '-a', 'ARG']' returned non-zero exit status 3.",
    "Command '['/usr/bin/env', 'A=1', 'PROGRAM', 'ARG']' returned non-zero exit status 3.",
    "Error: CalledProcessError(3, ['PROGRAM', 'ARG'])\n Please fix your mistakes.",
    "CalledProcessError(3, 'PROGRAM ARG')",
    "Command '('/usr/bin/PROGRAM', 'ARG')' returned non-zero exit status 3.",
    "Command '[PosixPath('/opt/PROGRAM'), 'ARG']' returned non-zero exit status 3.",
    "Command '['bash', '-c', 'cd ARG && PROGRAM x']' returned non-zero exit status 3.",
    "CalledProcessError: Command 'PROGRAM 'ARG'' returned non-zero exit status 3.",
    "Traceback (most recent call last):\n  File \"/a.py\", line 1, in go\nsubprocess.CalledProcessError: Command '['PROGRAM', 'ARG']' returned non-zero exit status 3.",
    "ExecaError: Command failed with exit code 3: PROGRAM ARG\n\nmake exited with code 2",
    "Command failed with exit code 3: PROGRAM ARG",
    "Command failed with exit 3: PROGRAM",
    "Command failed with status (3): [PROGRAM ARG]",
    "The process '/usr/bin/PROGRAM' failed with exit code 3",
    "Process 'command '/bin/PROGRAM'' finished with non-zero exit value 3",
    'The command "PROGRAM ARG" exited with code 3.',
    'The command "PROGRAM ARG" failed.\n\nExit Code: 3(General error)',
    'Program "PROGRAM.exe" ended with non-zero exit code: 3.',
    "The command '/bin/sh -c PROGRAM ARG' returned a non-zero code: 3",
    'process "/bin/sh -c PROGRAM ARG" did not complete successfully: exit code: 3',
    "process didn't exit successfully: `PROGRAM ARG` (exit status: 3)",
    'command ["PROGRAM", "ARG"] exited with code 3',
    "Command execution failed because the underlying process (PROGRAM#412) returned a non-zero exit code (3).",
    "Encountered a bad command exit code!\n\nCommand: 'PROGRAM ARG'\n\nExit code: 3",
    'running "PROGRAM ARG": exit status 3',
    "Command: PROGRAM ARG\nDirectory: /a\nExit Code: 3",
    '{"command": "PROGRAM ARG", "exit_code": 3, "stderr": "ARG"}',
    "`PROGRAM ARG` exited with status 3",
    "Command PROGRAM ARG failed with exit code 3",
    "/usr/bin/PROGRAM exited with code 3: ARG",
  ])("is grouped by its program in %j", (wording) => {
    for (const [program, argument] of [
      ["git", "pull"],
      ["rsync", "timeout"],
    ]) {
      expect(read(wording.replace("PROGRAM", program).replaceAll("ARG", argument))).toMatchObject({
        title: `${program} exited with code 3`,
        errorClass: "UnexpectedEnvironment",
      });
    }
  });

  test("is found in what Node really throws", () => {
    expect.assertions(1);
    try {
      execFileSync("false", ["now"]);
    } catch ({ message, status, stack }) {
      expect(read({ message, stack, code: `${status}` }).title).toBe("false exited with code 1");
    }
  });

  test.each([
    [
      "Cannot publish 7: Command '['make']' returned non-zero exit status 2.",
      "Cannot publish <n>: make exited with code 2",
    ],
    ["Command '['make', 'all']' timed out after 5 seconds", "make timed out"],
    ["Command '['make', 'all']' died with <Signals.SIGKILL: 9>.", "make died"],
    ["ffmpeg exited with code 1: no such codec", "ffmpeg exited with code 1"],
    ["Command failed with exit code 1: permission denied", "Command exited with code 1"],
    ["Command failed with exit code 1: Nothing to do", "Command exited with code 1"],
    ["Command '['/tmp/job-4f2a.sh']' returned non-zero exit status 1.", "Command exited with code 1"],
    ["Exit code 1\nCommand '['make']' returned non-zero exit status 2.", "Command exited with code 1"],
  ])("gives %j the title %j", (message, title) => {
    expect(read(message).title).toBe(title);
  });

  test("does not make a crash of the harness's own process an expected error", () => {
    expect(read("Worker exited with code 1").errorClass).toBe("Unknown");
  });
});

describe.each([
  ["zod 4", z],
  ["zod 3", z3],
])("the AI SDK's errors for a schema of %s", (_, { object, string, number, array }) => {
  const inputSchema = object({
    query: string(),
    limit: number().optional(),
    rows: array(object({ line1: string().optional(), line2: string().optional() })).optional(),
  });

  async function errorFor(input) {
    const call = { type: "tool-call", toolCallId: "1", toolName: "find", input };
    const usage = { inputTokens: {}, outputTokens: {} };
    const doGenerate = { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };
    const { content } = await generateText({
      model: new MockLanguageModelV3({ doGenerate }),
      prompt: "x",
      tools: { find: tool({ inputSchema, execute: () => "" }) },
    });
    return read(`${content.find(({ type }) => type === "tool-error").error}`);
  }

  test("are grouped by field, whatever the values", async () => {
    const causes = [
      ["{}", '{"limit":3,"note":"timed out"}'],
      ['{"query":"a","limit":"x"}', `{"query":"${"b ".repeat(900)}","limit":"7"}`],
      ['{"query":"a","rows":[{"line1":1}]}', '{"query":"a","rows":[{},{"line1":2}]}'],
      ['{"query":"a","rows":[{"line2":1}]}'],
      ['{"query":"a', "{query: 1}"],
    ];
    const found = await Promise.all(causes.map((inputs) => Promise.all(inputs.map(errorFor))));
    expect(found.map((errors) => new Set(errors.map(({ fingerprint }) => fingerprint)).size)).toEqual([1, 1, 1, 1, 1]);
    expect(new Set(found.map(([first]) => first.fingerprint)).size).toBe(causes.length);
    expect(new Set(found.flat().map(({ errorClass }) => errorClass))).toEqual(new Set(["InvalidArguments"]));
    expect(found[2][0].title).toContain('"rows.line1"');
  });
});

describe("what changes neither group nor class", () => {
  test("colour codes and odd spaces, anywhere in any rule's example", () => {
    const colour = fc.constantFrom("\u001b[31m", "\u001b[0m", "\u001b[01;31m\u001b[K", "\u001b[38;5;9m", "\u200b");
    const space = fc.constantFrom("\u00a0", "\u202f", "\u2009");
    fc.assert(
      fc.property(fc.constantFrom(...shippedExamples), colour, space, fc.nat(), (example, code, odd, place) => {
        const disguise = (text) => {
          const at = place % (text.length + 1);
          return text && (text.slice(0, at) + code + text.slice(at)).replaceAll(" ", odd);
        };
        const { message, type, stack } = example;
        const disguised = { ...example, message: disguise(message), type: disguise(type), stack: disguise(stack) };
        expect(read(disguised)).toEqual(read(example));
      }),
      { seed: 5, numRuns: 500 },
    );
  });

  test.each([
    "volume for NAME was never attached",
    "Pod NAME not found",
    "NAME was discarded",
    "Sandbox NAME is not running",
    "NAME exited with code 1",
    "NAME is required",
    "No such container: NAME",
  ])("any suffix that Kubernetes generates in %j", (wording) => {
    const { fingerprint, errorClass } = read(wording.replace("NAME", "runner-b7x2m"));
    fc.assert(
      fc.property(fc.stringMatching(/^[bcdfghjklmnpqrstvwxz2456789]{5}$/), (suffix) => {
        expect(read(wording.replace("NAME", `runner-${suffix}`))).toMatchObject({ fingerprint, errorClass });
      }),
      { seed: 6, numRuns: 60 },
    );
  });

  test.each(["build-XkQzRt", "job-dcbafe", "box-aqzue", "tmpab_cdxyz"])("the generated name %s", (name) => {
    expect(read(`Lost ${name} again`).title).toBe("Lost <id> again");
  });

  test.each(["read-only", "force-https", "max-length", "non-string", "X-Amz-Target", "get-userId", "mcp-sqlite"])(
    "but %s is a word",
    (word) => {
      expect(read(`Lost ${word} again`).title).toContain(word);
    },
  );
});

test.each([
  "TypeError: TypeError: TypeError: rows is bad",
  "TypeError('TypeError: rows is bad')",
  { type: "TypeError: rows is bad", message: "rows is bad" },
  { type: "TypeError", message: "Error: TypeError: TypeError: TypeError: rows is bad" },
])("the title of %j names its type once", (error) => {
  expect(read(error).title).toBe("TypeError: rows is bad");
});

test("links leave every stored fingerprint in a group that exists, and never end the most important group", () => {
  const name = fc.constantFrom("a", "b", "c", "d", "e");
  const claim = fc.record({
    ownId: name,
    groupId: name,
    title: fc.constant("t"),
    calls: fc.integer({ min: 1, max: 9 }),
  });
  fc.assert(
    fc.property(fc.array(claim, { maxLength: 10 }), (claims) => {
      const { links, merges } = planLinks(claims, (id) => (id === "e" ? 1 : 0));
      const groupOf = (id) => links.find(({ ownId }) => ownId === id)?.groupId ?? id;
      const fed = new Set(claims.map(({ ownId }) => groupOf(ownId)));
      for (const { ownId, groupId } of claims) {
        expect(claims).toContainEqual(expect.objectContaining({ ownId, groupId: groupOf(ownId) }));
        expect(merges.some((merge) => merge.groupId === groupId && fed.has(merge.intoId))).toBe(!fed.has(groupId));
        if (groupId === "e") expect(groupOf(ownId)).toBe("e");
      }
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("an ideographic space changes no class", () => {
  expect(read("Request timed\u3000out")).toEqual(read("Request timed out"));
});
