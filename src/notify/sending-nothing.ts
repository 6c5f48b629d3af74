import type { Config } from "../config/config.ts";
import { repairSettings } from "../repair/settings.ts";
import { notifySettings } from "./settings.ts";

/** The settings without any destination, tracker or agent. Tasks, briefs and verification still work. */
export function sendingNothing(config: Config): Config {
  const { github, linear, agent } = repairSettings.repair.parse({});
  return { ...config, notify: notifySettings.notify.parse({}), repair: { ...config.repair, github, linear, agent } };
}
