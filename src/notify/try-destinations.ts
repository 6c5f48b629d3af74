import { toSendFailure } from "../outbox/send-errors.ts";
import { type ConnectionTest, repairConnectionTests } from "../repair/setup.ts";
import type { Clock } from "../shared/time.ts";
import { destinationsOf } from "./destinations.ts";
import type { NotifyConfig } from "./settings.ts";
import { setupProblems } from "./setup-problems.ts";
import { testAppToken } from "./slack/socket-mode.ts";

export interface TestResult {
  destination: string;
  ok: boolean;
  detail: string;
  mend: string | null;
}

function failed(destination: string, detail: string, remedy: string | null): TestResult {
  return { destination, ok: false, detail, mend: remedy };
}

async function runTest([destination, run]: ConnectionTest): Promise<TestResult> {
  try {
    return { destination, ok: true, detail: await run(), mend: null };
  } catch (failure) {
    const { error, remedy } = toSendFailure(failure);
    return failed(destination, error, remedy);
  }
}

/** Tries every destination, or those that are named. It goes past the outbox, since it is there to show the answer. */
export async function tryDestinations(config: NotifyConfig, names: string[], clock: Clock): Promise<TestResult[]> {
  const { slack } = config.notify;
  const { appToken } = slack;
  const tests = destinationsOf(config.notify).map(({ name, test }): ConnectionTest => [name, () => test(clock())]);
  if (appToken) tests.push(["slack", () => testAppToken(slack, appToken)]);
  tests.push(...repairConnectionTests(config));
  const isAsked = (name: string): boolean => names.length === 0 || names.includes(name);
  const results = await Promise.all(tests.filter(([name]) => isAsked(name)).map(runTest));
  for (const { destination, error, mend } of setupProblems(config)) {
    if (isAsked(destination)) results.push(failed(destination, error, mend));
  }
  const unknown = names.filter((name) => !results.some(({ destination }) => destination === name));
  return [...results, ...unknown.map((name) => failed(name, "it is not set up", null))];
}
