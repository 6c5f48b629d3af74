import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { UserError } from "../shared/errors.ts";
import { packagePath } from "../shared/package-files.ts";
import { userPattern } from "../shared/pattern.ts";
import { checkYaml, readYaml } from "../shared/yaml-file.ts";
import { compileRule, type Rule } from "./classify.ts";
import { ruleFileSchema } from "./rule-schema.ts";
import type { ClassifySettings } from "./settings.ts";
import { createClassFinder, noSuchClass } from "./settings.ts";

export type RuleSettings = Pick<ClassifySettings, "rules" | "expectedClasses" | "folder">;

let shipped: Rule[] | undefined;

/** The user's rules, read afresh, and then the shipped ones. Throws a UserError that names the place of a fault. */
export function loadRules(settings: RuleSettings): Rule[] {
  shipped ??= filesAt(packagePath("rules", "errors")).flatMap((file) => readRules(file, settings, true));
  const files = new Set(settings.rules.flatMap((path) => filesAt(resolve(settings.folder, path))));
  const rules = [...[...files].flatMap((file) => readRules(file, settings, false)), ...shipped];
  const byName = new Map<string, Rule>();
  for (const rule of rules) {
    const first = byName.get(rule.name);
    // A name that a later release also ships must not stop the service, so only two of one kind clash.
    if (first?.isShipped === rule.isShipped) {
      throw new UserError(`${rule.place}: the rule at ${first.place} is also named ${rule.name}`);
    }
    if (!first) byName.set(rule.name, rule);
  }
  return rules;
}

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => /^[^.].*\.ya?ml$/i.test(name));
  return names.sort().map((name) => join(path, name));
}

function readRules(file: string, settings: RuleSettings, isShipped: boolean): Rule[] {
  const findClass = createClassFinder(settings);
  const errorClass = z.string({ error: "expected a class, such as ProviderError" }).transform((name, context) => {
    const found = findClass(name);
    if (!found) context.addIssue({ code: "custom", message: noSuchClass(name, settings) });
    return found ?? z.NEVER;
  });
  const yaml = readYaml(file);
  const { rules } = checkYaml(yaml, ruleFileSchema(isShipped ? z.string() : userPattern, errorClass));
  return rules.map((rule, index) => compileRule({ ...rule, place: yaml.placeOf(["rules", index]), isShipped }));
}
