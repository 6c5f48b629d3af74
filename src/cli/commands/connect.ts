import { Argument, type Command } from "commander";
import { UserError } from "../../shared/errors.ts";
import { SETUPS, type Source, type Step } from "../connect-setups.ts";
import { jsonOption, urlOption } from "../options.ts";
import { print, printJson } from "../output.ts";

interface ConnectOptions {
  url: string;
  withToken?: boolean;
  json?: boolean;
}

export function addConnectCommands(program: Command): void {
  program
    .command("connect")
    .description("print the settings that make a harness send its telemetry here")
    .addArgument(new Argument("<source>", "what sends it").choices(Object.keys(SETUPS)))
    .addOption(urlOption())
    .option("--with-token", "include where the ingest token goes (the default when TOOLNINES_TOKEN is set)")
    .addOption(jsonOption())
    .showHelpAfterError(`The sources are ${Object.keys(SETUPS).join(", ")}.`)
    .action(connect);
}

function connect(source: Source, { url, json, withToken }: ConnectOptions): void {
  const target = { url: baseUrl(url), needsToken: withToken || Boolean(process.env.TOOLNINES_TOKEN) };
  const { steps, notes } = SETUPS[source](target);
  if (target.needsToken) notes.unshift("Put a token with the ingest scope in place of INGEST_TOKEN.");
  if (json) printJson({ source, steps, notes });
  else print([...steps.map(showStep), ...notes].join("\n\n"));
}

const showStep = ({ instruction, text }: Step): string => `${instruction}\n\n${text}`;

/** The address goes into shell, TOML and JavaScript, so it may hold nothing that any of them would act on. */
function baseUrl(url: string): string {
  if (!URL.canParse(url) || !/^https?:\/\/[\w.:[\]-]+(\/[\w./%~-]*)?$/.test(url)) {
    throw new UserError("--url must be a plain address such as http://127.0.0.1:4318, with no password or query");
  }
  // Each setup adds the path that its exporter needs.
  return new URL(url).href.replace(/(?:\/v1\/(?:events|logs|traces))?\/*$/, "");
}
