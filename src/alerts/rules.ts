import { createClassFinder, noSuchClass } from "../classify/settings.ts";
import type { Config } from "../config/config.ts";
import { type AlertRules, alertRulesSchema } from "../detect/settings.ts";
import { UserError } from "../shared/errors.ts";
import { packagePath } from "../shared/package-files.ts";
import { loadYaml } from "../shared/yaml-file.ts";

/** The shipped rules, with the user's laid over them. */
export function loadAlertRules(config: Pick<Config, "detection" | "expectedClasses">): AlertRules {
  const { detection } = config;
  const shipped = loadYaml(packagePath("rules", "alerts.yaml"), alertRulesSchema);
  const findClass = createClassFinder(config);
  // An objective with a misspelt class would be met for ever.
  const objectives = (detection.objectives ?? shipped.objectives).map((objective, index) => ({
    ...objective,
    classes: objective.classes.map((name) => {
      const found = findClass(name);
      if (!found) throw new UserError(`detection.objectives.${index}.classes: ${noSuchClass(name, config)}`);
      return found;
    }),
  }));
  return { ...shipped, ...detection, objectives, severities: { ...shipped.severities, ...detection.severities } };
}
