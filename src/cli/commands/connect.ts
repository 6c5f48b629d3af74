import { Argument, type Command, Option } from "commander";
import { UserError } from "../../shared/errors.ts";
import { SETUPS, type Setup, type Source, type Step, type Target } from "../connect-setups.ts";
import { jsonOption, parsePort, urlOption } from "../options.ts";
import { print, printJson } from "../output.ts";
import { PROXY_SETUPS } from "../proxy-setups.ts";

const SOURCES = [...Object.keys(SETUPS), "proxy"];

interface ConnectOptions {
  url: string;
  withToken?: boolean;
  proxy?: boolean;
  port?: number;
  json?: boolean;
}

export function addConnectCommands(program: Command): void {
  program
    .command("connect")
    .description("print the settings that make a harness report here, by its telemetry or through the proxy")
    .addArgument(new Argument("<source>", "what reports; `proxy` is any harness with a base URL").choices(SOURCES))
    .addOption(urlOption())
    .option("--with-token", "include where the ingest token goes (the default when TOOLNINES_TOKEN is set)")
    .option("--proxy", "go through the proxy, which also finds dropped reasoning and cache breaks")
    .addOption(new Option("--port <port>", "the proxy's port").argParser(parsePort).implies({ proxy: true }))
    .addOption(jsonOption())
    .showHelpAfterError(`The sources are ${SOURCES.join(", ")}.`)
    .action(connect);
}

function connect(source: Source | "proxy", { url, json, withToken, proxy, port }: ConnectOptions): void {
  const target = { url: baseUrl(url), needsToken: withToken || Boolean(process.env.TOOLNINES_TOKEN) };
  const { steps, notes } =
    source === "proxy" || proxy ? throughProxy(source, target, port) : byTelemetry(source, target);
  if (target.needsToken) notes.unshift("Put a token with the ingest scope in place of INGEST_TOKEN.");
  if (json) printJson({ source, steps, notes });
  else print([...steps.map(showStep), ...notes].join("\n\n"));
}

function byTelemetry(source: Source, target: Target): Setup {
  const { steps, notes } = SETUPS[source](target);
  if (!(source in PROXY_SETUPS)) return { steps, notes };
  const other =
    "To find dropped reasoning and cache breaks too, use --proxy instead. With both, every call counts twice.";
  return { steps, notes: [...notes, other] };
}

function throughProxy(source: string, target: Target, port: number | undefined): Setup {
  const setup = PROXY_SETUPS[source];
  if (!setup) throw new UserError(`${source} is a kind of telemetry. For the proxy, run \`toolnines connect proxy\`.`);
  if (port === 0) throw new UserError("--port must be a fixed port, since the settings name it");
  return setup({ ...target, port });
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
