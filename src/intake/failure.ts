import { type Classification, classify, type Rule } from "../classify/classify.ts";
import { type Fingerprint, fingerprintOf } from "../classify/fingerprint.ts";
import { type Failure, readError } from "../classify/read-error.ts";
import type { ClassifySettings } from "../classify/settings.ts";
import { createClassFinder } from "../classify/settings.ts";
import type { ToolError } from "../events/tool-call.ts";
import { memo } from "../shared/memo.ts";
import { type Redact, redactWithin } from "./redact.ts";

const KEPT_LENGTH = { message: 4000, stack: 8000, name: 128 };
/** In characters of error text. Each is held twice, as it came and redacted. */
const REMEMBERED_LENGTH = 4_000_000;

export interface DescribedFailure extends Failure, Classification, Fingerprint {
  declaredClass: string;
}

export type DescribeFailure = (tool: string, program: string, error: ToolError | undefined) => DescribedFailure;

/** What is stored of an error. Rules see this and no more, so reclassifying later gives what intake would. */
export function storedFailure(redact: Redact, tool: string, error: ToolError): Failure {
  const kept = (text: string | undefined, length: number): string => (text ? redactWithin(redact, text, length) : "");
  return {
    tool,
    message: kept(error.message, KEPT_LENGTH.message),
    type: kept(error.type, KEPT_LENGTH.name),
    code: kept(error.code?.toString(), KEPT_LENGTH.name),
    stack: kept(error.stack, KEPT_LENGTH.stack),
  };
}

/** Redacts, classes and fingerprints. Failures come in bursts of the same text, which is worked out once. */
export function createFailureDescriber(
  config: ClassifySettings,
  redact: Redact,
  rules: readonly Rule[],
): DescribeFailure {
  const findClass = createClassFinder(config);
  const remembered = memo<DescribedFailure>(REMEMBERED_LENGTH);
  return (tool, program, error = {}) => {
    const { message = "", stack = "", type = "", code = "", class: declared = "" } = error;
    const key = `${JSON.stringify([tool, program, type, code, declared, message.length])}${message}${stack}`;
    return remembered(key, () => {
      const failure = storedFailure(redact, tool, error);
      const facts = readError(failure);
      const validClass = findClass(declared);
      // A name that is no class yet is kept, so that adding the class and reclassifying honours it.
      const declaredClass = validClass ?? redactWithin(redact, declared, KEPT_LENGTH.name);
      return {
        ...failure,
        ...classify(rules, facts, validClass),
        ...fingerprintOf(facts, { ...failure, program, declaredClass }),
        declaredClass,
      };
    });
  };
}
