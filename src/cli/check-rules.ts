import { resolve } from "node:path";
import { checkRules } from "../classify/check-rules.ts";
import { loadRules } from "../classify/load-rules.ts";
import { loadConfig } from "../config/load.ts";
import { storedFailure } from "../intake/failure.ts";
import { createRedact } from "../intake/redact.ts";
import { redactSecrets } from "../intake/secrets.ts";
import { counted } from "../shared/format.ts";
import { plain, print, printJson } from "./output.ts";

export function checkRuleFiles(paths: string[], options: { json?: boolean; config?: string }): void {
  const config = loadConfig(options.config);
  const redact = createRedact(config);
  const rules = loadRules({ ...config, rules: [...paths.map((path) => resolve(path)), ...config.rules] });
  const faults = checkRules(rules, (example, { isShipped }) =>
    storedFailure(isShipped ? redactSecrets : redact, example.tool, example),
  );
  const own = rules.filter(({ isShipped }) => !isShipped).length;
  const examples = rules.flatMap((rule) => [...rule.examples, ...rule.counterexamples]).length;
  if (faults.length > 0) process.exitCode = 1;
  if (options.json) {
    printJson({ rules: rules.length, ownRules: own, examples, faults });
    return;
  }
  for (const { place, rule, problem } of faults) print(plain(`${place}: ${rule}: ${problem}`));
  const outcome = faults.length > 0 ? counted(faults.length, "fault") : "all hold";
  print(`${counted(rules.length, "rule")} (${own} of your own) and ${counted(examples, "example")}: ${outcome}.`);
}
