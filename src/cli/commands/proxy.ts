import { type Command, Option } from "commander";
import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";
import { isLoopback } from "../../shared/network/addresses.ts";
import { proxyWarnings } from "../../shared/network/proxy-variables.ts";
import { DEFAULT_PROXY_PORT, parseName, parsePort, urlOption } from "../options.ts";
import { plain, tell } from "../output.ts";
import { untilStopped } from "../signals.ts";

interface ProxyOptions {
  upstream: string;
  port: number;
  url: string;
  service?: string;
  environment?: string;
  harnessVersion?: string;
  arguments: boolean;
}

export function addProxyCommand(program: Command): void {
  program
    .command("proxy")
    .description("pass a model API through, and report its model calls and tool calls")
    .requiredOption("--upstream <url>", "the API's address, such as https://api.anthropic.com")
    .addOption(
      new Option("--port <port>", "port on 127.0.0.1; 0 picks a free one")
        .default(DEFAULT_PROXY_PORT)
        .argParser(parsePort),
    )
    .addOption(urlOption())
    .option("--service <name>", "the harness's name; by default that of a known client", parseName)
    .option("--environment <name>", "such as production or staging", parseName)
    .option("--harness-version <version>", "by default that of a known client", parseName)
    .option("--no-arguments", "keep tools' arguments from the service")
    .action(proxy);
}

async function proxy({ upstream: address, arguments: sendArguments, ...options }: ProxyOptions): Promise<void> {
  const stopped = untilStopped();
  const upstream = plainUrl("--upstream", address, "https://api.anthropic.com");
  plainUrl("--url", options.url, "http://127.0.0.1:4318");
  if (isLoopback(upstream.hostname) && Number(upstream.port) === options.port && options.port !== 0) {
    throw new UserError("--upstream is the proxy's own address. Give that of the model's API.");
  }
  const { startProxy } = await import("../../proxy/proxy.ts");
  // The harness must not lose its model because whatever took the warnings has gone.
  process.stderr.on("error", () => undefined);
  const warn = (warning: string): void => tell(`toolnines: ${plain(warning)}`);
  for (const warning of proxyWarnings()) warn(warning);
  const running = await startProxy({ ...options, upstream, sendArguments, warn });
  // Connections share no state, so a fault on one is no reason to cut every harness off.
  process.setUncaughtExceptionCaptureCallback((error: NodeJS.ErrnoException) => {
    const place = error.stack?.split("\n").find((line) => line.startsWith("    at "));
    warn(`A request may have failed by a fault of the proxy: ${error.code ?? error.name} ${place?.trim() ?? ""}`);
  });
  tell(`The proxy for ${upstream.origin} is at ${running.url} and reports to ${options.url}`);
  await stopped;
  const { modelCalls, toolCalls, tooLarge, unreadable, overloaded, events } = await running.stop();
  const [unread, lost] = [tooLarge + unreadable + overloaded, events.dropped + events.rejected];
  tell(
    `Model calls: ${formatCount(modelCalls)}. Tool calls: ${formatCount(toolCalls)}. ` +
      `Bodies not read: ${formatCount(unread)}. Events not stored: ${formatCount(lost)}.`,
  );
}

/** Checked here and not by the option, whose error would repeat a key that the address holds. */
function plainUrl(flag: string, text: string, example: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash)) return url;
  throw new UserError(`${flag} must be a plain address such as ${example}, with no password or query`);
}
