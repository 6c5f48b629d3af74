import { truncate } from "../shared/format.ts";
import { findRule, type Rule } from "./classify.ts";
import { type Failure, readError } from "./read-error.ts";

export interface RuleFault {
  place: string;
  rule: string;
  problem: string;
}

/**
 * Runs each rule's examples as real failures would go: redacted, and past every rule before it. A shipped rule is
 * tried among the shipped ones alone, since users' rules are meant to overrule them.
 */
export function checkRules(rules: readonly Rule[], prepare: (example: Failure, rule: Rule) => Failure): RuleFault[] {
  const shipped = rules.filter(({ isShipped }) => isShipped);
  return rules.flatMap((rule) => {
    const takerOf = (example: Failure, among = rule.isShipped ? shipped : rules): Rule | undefined =>
      findRule(among, readError(prepare(example, rule)));
    const missed = rule.examples.flatMap((example) => {
      const taker = takerOf(example);
      if (taker === rule) return [];
      const isShadowed = taker && takerOf(example, [rule]);
      const fate = isShadowed ? `is taken first by ${taker.name} (${taker.place})` : "does not match";
      return `the example ${quote(example)} ${fate}`;
    });
    const caught = rule.counterexamples
      .filter((example) => takerOf(example) === rule)
      .map((example) => `the counterexample ${quote(example)} matches`);
    return [...missed, ...caught].map((problem) => ({ place: rule.place, rule: rule.name, problem }));
  });
}

function quote({ message, type, code, tool }: Failure): string {
  return JSON.stringify(truncate(message || type || code || tool, 80));
}
