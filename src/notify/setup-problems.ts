import { z } from "zod";
import { repairSettingChecks, type SettingCheck } from "../repair/setup.ts";
import type { DestinationType } from "./destination.ts";
import { DESTINATION_TYPES } from "./destination-types.ts";
import { destinationsOf, sectionOf } from "./destinations.ts";
import type { NotifyConfig, NotifySettings } from "./settings.ts";

export interface SetupProblem {
  destination: string;
  error: string;
  /** What to do about it, under the name that the log and `notify test --json` have for that. */
  mend: string;
}

/** A section that has some of the fields that it needs, but not all. */
function sectionChecks(destinationType: DestinationType, settings: NotifySettings): SettingCheck[] {
  const { type, fields, variables = {} } = destinationType;
  const section = sectionOf(destinationType, settings) ?? {};
  const needed = Object.entries(fields).flatMap(([name, field]) => (z.safeParse(field, undefined).success ? [] : name));
  const given = needed.find((name) => Reflect.get(section, name));
  const label = (name = ""): string => (name === "url" ? "URL" : name);
  return Object.entries(variables).map(([name, variable]) => {
    const isMissing = given && needed.includes(name) && !Reflect.get(section, name);
    return [isMissing, type, `there is a ${label(given)} but no ${label(name)}`, variable];
  });
}

/** What is half set up, and would otherwise be off without a word. */
export function setupProblems(config: NotifyConfig): SetupProblem[] {
  const { notify } = config;
  const hasChannel = notify.slack.channel || Object.values(notify.destinations).some(({ type }) => type === "slack");
  const checks: SettingCheck[] = [
    [notify.slack.token && !hasChannel, "slack", "there is a token but no channel", "SLACK_CHANNEL"],
    [!notify.slack.token && hasChannel, "slack", "there is a channel but no token", "SLACK_TOKEN"],
    ...DESTINATION_TYPES.flatMap((type) => sectionChecks(type, notify)),
    ...repairSettingChecks(config),
  ];
  const problems = checks.flatMap(([isMissing, destination, error, variable]) =>
    isMissing ? [{ destination, error, mend: `Set TOOLNINES_${variable}.` }] : [],
  );
  const known = [...destinationsOf(notify).map(({ name }) => name), ...problems.map(({ destination }) => destination)];
  const routed = new Set(notify.routes.flatMap(({ to }) => to ?? []));
  for (const destination of Object.keys(notify.destinations).filter((name) => !routed.has(name))) {
    problems.push({ destination, error: "no route leads to it", mend: "Name it under `to` in notify.routes." });
  }
  for (const destination of [...routed].filter((name) => !known.includes(name))) {
    const error = "a route names it, but it is not set up";
    problems.push({ destination, error, mend: "Set it up, or take it out of notify.routes." });
  }
  return problems;
}
