import { pathToFileURL } from "node:url";
import { judgeResult, type ResultFailure } from "../../sdk/results/judge-result.ts";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { packagePath } from "../../shared/package-files.ts";
import type { CapturedCall } from "./reproduction.ts";
import type { RunSettings } from "./test-file.ts";

export type TestResult = "red" | "green" | "cannot_tell";

export interface CallResult {
  verdict: TestResult;
  reason: string;
}

type RunOptions = RunSettings & { allowShell: boolean };
type ErrorIn = (result: unknown, call: CapturedCall) => ResultFailure | undefined;

/** It is plain JavaScript, since a written test carries the same code. */
interface Runner {
  reproduce(call: CapturedCall, options: RunOptions & { errorIn: ErrorIn }): Promise<CallResult>;
}

export async function runCall(call: CapturedCall, options: RunOptions, rules: ResultRules): Promise<CallResult> {
  const runner: Runner = await import(pathToFileURL(packagePath("templates", "run-call.mjs")).href);
  // A tool that is exempt from hidden failures still reports its own by a flag.
  const errorIn: ErrorIn = (result, { tool, arguments: input }) => {
    const returned = { tool, result, arguments: input };
    const builtIn = judgeResult(returned);
    return builtIn?.isFlagged ? builtIn : judgeResult(returned, rules);
  };
  return runner.reproduce(call, { ...options, errorIn });
}

/** Green only if every call is. */
export function overallVerdict(calls: readonly CallResult[]): TestResult {
  if (calls.some(({ verdict }) => verdict === "red")) return "red";
  return calls.length > 0 && calls.every(({ verdict }) => verdict === "green") ? "green" : "cannot_tell";
}
