import { type Command, InvalidArgumentError, Option } from "commander";
import { LIMITS } from "../events/limits.ts";
import { parseLabel } from "../model/label.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";

export const DEFAULT_PORT = 4318;
export const DEFAULT_PROXY_PORT = 4319;

export const configOption = (): Option => new Option("--config <file>", "settings file (YAML)").env("TOOLNINES_CONFIG");
export const jsonOption = (): Option => new Option("--json", "print JSON alone");
export const modelOption = (): Option =>
  new Option("--model <name>", "the model, for files that name none").argParser(parseName);
export const dataOption = (folder = "data"): Option =>
  new Option("--data <dir>", "data folder").default(folder).env("TOOLNINES_DATA");
export const portOption = (): Option =>
  new Option("--port <port>", "HTTP port; 0 picks a free one").default(DEFAULT_PORT).argParser(parsePort);

/** The token is read from TOOLNINES_TOKEN alone, since a command line shows in the process list. */
export const urlOption = (): Option =>
  new Option("--url <url>", "the running service").default(`http://127.0.0.1:${DEFAULT_PORT}`).env("TOOLNINES_URL");

export function parseName(text: string): string {
  if (text === "" || text.length > LIMITS.nameLength) {
    throw new InvalidArgumentError(`Expected a name of 1 to ${LIMITS.nameLength} characters.`);
  }
  return text;
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected a port, 0 to 65535.");
  return Number(text);
}

export interface ServiceOptions {
  url: string;
  json?: boolean;
}

/** A command that asks the running service, and can print the answer as JSON. */
export function serviceCommand(parent: Command, name: string, description: string, isDefault = false): Command {
  return parent.command(name, { isDefault }).description(description).addOption(urlOption()).addOption(jsonOption());
}

/** The options are named as the API's parameters are, so they can be passed on as they come. */
export function withCallFilters(command: Command): Command {
  return command
    .option("--service <name>", "only this service")
    .option("--environment <name>", "only this environment")
    .option("--tool <name>", "only this tool")
    .option("--model <name>", "only this model")
    .option("--harness-version <version>", "only this version of the harness")
    .option("--mcp-server <name>", "only this MCP server's tools")
    .addOption(labelOption());
}

export const labelOption = (): Option =>
  new Option("--label <name=value>", "only calls with this label; may be repeated").argParser<string[]>(addLabel);

function addLabel(text: string, earlier: readonly string[] = []): string[] {
  if (!parseLabel(text)) throw new InvalidArgumentError("Expected NAME=VALUE, such as os=linux.");
  return [...earlier, text];
}

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d{1,4}(?:\.\d{1,3})?) ?([smhdw])$/i.exec(text.trim()) ?? [];
  const ms = Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0);
  if (!(ms > 0)) throw new InvalidArgumentError("Expected a length of time such as 30m, 2h, 3d or 1w.");
  return Math.round(ms);
}
