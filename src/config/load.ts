import { dirname, resolve } from "node:path";
import { checkYaml, readYaml, type YamlFile } from "../shared/yaml-file.ts";
import { type Config, ENVIRONMENT, settingsSchema } from "./config.ts";

const PREFIX = "TOOLNINES_";

type Environment = Record<string, string | undefined>;

/** The settings file, if there is one, with the environment laid over it. */
export function loadConfig(file: string | undefined, environment: Environment = process.env): Config {
  const path = file ?? (environment[`${PREFIX}CONFIG`] || undefined);
  const yaml: YamlFile = path ? readYaml(path) : { value: {}, placeOf: () => "settings" };
  const given = Object.entries(ENVIRONMENT).filter(([variable]) => environment[PREFIX + variable]);
  let value = yaml.value;
  for (const [variable, setting] of given) {
    value = withSetting(value, setting.split("."), environment[PREFIX + variable]?.trim());
  }
  const placeOf: YamlFile["placeOf"] = (issuePath) => {
    const [variable] = given.find(([, setting]) => `${issuePath.join(".")}.`.startsWith(`${setting}.`)) ?? [];
    return variable ? PREFIX + variable : yaml.placeOf(issuePath);
  };
  return { ...checkYaml({ value, placeOf }, settingsSchema), folder: resolve(path ? dirname(path) : ".") };
}

function withSetting(section: unknown, [key, ...rest]: readonly string[], value: unknown): unknown {
  if (key === undefined) return value;
  // A section of the wrong type is left for the schema to report.
  if (section !== undefined && (typeof section !== "object" || Array.isArray(section))) return section;
  const entries: Record<string, unknown> = { ...section };
  return { ...entries, [key]: withSetting(entries[key], rest, value) };
}
