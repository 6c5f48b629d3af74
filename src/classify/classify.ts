import { UNKNOWN } from "../events/error-classes.ts";
import { compileUserPattern } from "../shared/pattern.ts";
import type { ErrorFacts } from "./read-error.ts";
import type { Condition, RuleSource } from "./rule-schema.ts";

/** What stands in a failure's `rule` when no rule gave its class. No rule's name starts with a bracket. */
export const BY_HARNESS = "(harness)";
export const BY_DECISION = "(decision)";

export interface Classification {
  errorClass: string;
  /** Empty when nothing explains the failure. */
  rule: string;
}

type Subject = Record<keyof Condition, readonly string[]>;

/** Plain data, which can be handed to another thread. */
export interface WrittenRule extends RuleSource {
  /** "file:line" */
  place: string;
  isShipped: boolean;
}

export interface Rule extends WrittenRule {
  matches(subject: Subject): boolean;
}

/** These are searched. The other fields are names and codes, which a pattern must match whole. */
const TEXT_FIELDS = new Set(["summary", "message"]);

export function compileRule(rule: WrittenRule): Rule {
  // The shipped patterns repeat nothing without a bound, which a test holds them to, so V8's faster engine is safe.
  const compile = (source: string): { test(text: string): boolean } =>
    rule.isShipped ? new RegExp(source, "i") : compileUserPattern(source, { ignoreCase: true });
  function compileCondition(condition: Condition): Rule["matches"] {
    const fields = Object.entries(condition).map(([field, patterns = []]) => {
      const any = patterns.map((pattern) => `(?:${pattern})`).join("|");
      return { field: field as keyof Condition, pattern: compile(TEXT_FIELDS.has(field) ? any : `^(?:${any})$`) };
    });
    return (subject) => fields.every(({ field, pattern }) => subject[field].some((text) => pattern.test(text)));
  }
  const [match, unless] = [rule.match.map(compileCondition), rule.unless.map(compileCondition)];
  return {
    ...rule,
    matches: (subject) => match.some((holds) => holds(subject)) && !unless.some((holds) => holds(subject)),
  };
}

/** A file or a field called "timeout" says nothing of the cause. */
const PLACE =
  /\b[a-z]{2,10}:\/\/[^\s"'`)]+|(?<![\w/])(?:~|\.{1,2}|[A-Z]:)?[/\\][^\s"'`:,)]+|(?<![\w./-])[\w.-]{1,80}\/[\w./-]{0,200}\.\w{1,5}\b/g;
const QUOTED_NAME = /(?<!\w)(["'`])[^\s"'`]{1,200}\1/g;
/** What the model searched for or asked, repeated before the cause. */
const QUOTED_INPUT = /(?<=\b(?:query|prompt|pattern|for|agent|task|command|text) )(["'`])[^"'`]{1,300}\1/gi;

function summarize(text: string): string {
  return text.replace(PLACE, "<path>").replace(QUOTED_INPUT, "'…'").replace(QUOTED_NAME, "'…'").replaceAll("’", "'");
}

/** The first rule that matches. Lines below the headline are read only when the headline explains nothing. */
export function findRule(rules: readonly Rule[], facts: ErrorFacts): Rule | undefined {
  const exitCode = facts.exitCode ?? facts.command?.exitCode;
  const subject: Subject = {
    tool: [facts.tool],
    type: facts.types,
    code: facts.codes,
    httpStatus: facts.httpStatus ? [facts.httpStatus] : [],
    exitCode: exitCode ? [exitCode] : [],
    summary: [summarize(facts.headline)],
    message: [facts.message],
  };
  const rule = rules.find(({ matches }) => matches(subject));
  if (rule || !facts.details) return rule;
  const wider = {
    ...subject,
    summary: [
      ...subject.summary,
      ...summarize(facts.details)
        .split("\n")
        .map((line) => line.trim()),
    ],
  };
  return rules.find(({ matches }) => matches(wider));
}

/** `declaredClass` is the harness's own word, if it named a valid class. */
export function classify(rules: readonly Rule[], facts: ErrorFacts, declaredClass: string | undefined): Classification {
  if (declaredClass) return { errorClass: declaredClass, rule: BY_HARNESS };
  const rule = findRule(rules, facts);
  return { errorClass: rule?.class ?? UNKNOWN, rule: rule?.name ?? "" };
}
