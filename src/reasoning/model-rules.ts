import { z } from "zod";
import type { Api } from "../sdk/exchange/digests.ts";
import { matchesPattern } from "../sdk/wildcard.ts";
import { memo } from "../shared/memo.ts";
import { packagePath } from "../shared/package-files.ts";
import { loadYaml } from "../shared/yaml-file.ts";
import { type ModelRule, modelRuleSchema } from "./settings.ts";

export type ModelFacts = Omit<ModelRule, "match" | "api" | "withTools">;
export type FactsOf = (model: string, api?: Api, withTools?: boolean) => ModelFacts;

const MEMO_CHARACTERS = 200_000;

/** Gateways write `claude-opus-4.6` where the provider writes `claude-opus-4-6`. */
const plainName = (name: string): string => name.toLowerCase().replaceAll(".", "-");

export function loadModelFacts(ownRules: readonly ModelRule[]): FactsOf {
  const shipped = loadYaml(
    packagePath("rules", "reasoning.yaml"),
    z.strictObject({ models: z.array(modelRuleSchema) }),
  );
  const rules = [...ownRules, ...shipped.models];
  const remembered = memo<ModelFacts>(MEMO_CHARACTERS);
  return (model, api, withTools) =>
    remembered(`${api} ${withTools} ${model}`, () => {
      const matching = rules.filter(
        (rule) =>
          (rule.api ?? api) === api &&
          (rule.withTools ?? withTools) === withTools &&
          rule.match.some((pattern) => matchesPattern(plainName(pattern), plainName(model))),
      );
      return Object.assign({}, ...matching.reverse());
    });
}
