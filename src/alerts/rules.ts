import { loadYaml } from "../config/yaml-file.ts";
import { type AlertRules, alertRulesSchema } from "../detect/settings.ts";
import { packagePath } from "../shared/package-files.ts";

/** The shipped rules, with the user's laid over them. */
export function loadAlertRules({ detection }: { detection: Partial<AlertRules> }): AlertRules {
  const shipped = loadYaml(packagePath("rules", "alerts.yaml"), alertRulesSchema);
  return { ...shipped, ...detection, severities: { ...shipped.severities, ...detection.severities } };
}
