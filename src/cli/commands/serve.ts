import { type Command, InvalidArgumentError, Option } from "commander";
import { unprotectedAddressProblem } from "../../server/access.ts";
import { ROLES, type Role, roleProblem } from "../../service/roles.ts";
import { collectLessOften } from "../../shared/collect-garbage.ts";
import { UserError } from "../../shared/errors.ts";
import { proxyWarnings } from "../../shared/network/proxy-variables.ts";
import { configOption, dataOption, parsePort, portOption } from "../options.ts";
import { tell } from "../output.ts";
import { untilStopped } from "../signals.ts";

interface ServeOptions {
  host: string;
  port: number;
  grpcPort: number;
  data: string;
  config?: string;
  role: readonly Role[];
}

function parseRoles(text: string): Role[] {
  return text.split(",").map((name) => {
    const role = ROLES.find((known) => known === name.trim());
    if (!role) throw new InvalidArgumentError(`Expected one or more of ${ROLES.join(", ")}, with commas between.`);
    return role;
  });
}

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("run the service")
    .addOption(new Option("--host <address>", "address to listen on").default("127.0.0.1").env("TOOLNINES_HOST"))
    .addOption(portOption())
    .addOption(new Option("--grpc-port <port>", "port for OTLP over gRPC").default(4317).argParser(parsePort))
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(
      new Option("--role <roles>", `what this process does, of ${ROLES.join(", ")}`)
        .default(ROLES, "all")
        .env("TOOLNINES_ROLE")
        .argParser(parseRoles),
    )
    .action(serve);
}

async function serve({ host, port, grpcPort, data, config: file, role: roles }: ServeOptions): Promise<void> {
  const stopped = untilStopped();
  const { loadConfig } = await import("../../config/load.ts");
  const { createLog } = await import("../../service/log.ts");
  const { openRuntime } = await import("../../service/runtime.ts");
  const { startService } = await import("../../server/service.ts");

  collectLessOften();
  const config = loadConfig(file);
  const has = { server: config.store.clickhouseUrl !== undefined, kafka: config.kafka.brokers.length > 0 };
  const fault = roleProblem(roles, has) ?? unprotectedAddressProblem(host, config.tokens);
  if (fault) throw new UserError(fault);

  const runtime = await openRuntime({ config, clock: Date.now, log: createLog(config), folder: data, scaled: true });
  for (const warning of proxyWarnings()) runtime.log.warn(warning);
  try {
    const service = await startService(runtime, { host, port, grpcPort, mode: "live", roles });
    const work = roles.includes("api") ? `and takes events at ${service.url}/v1/events` : `as ${roles.join(" and ")}`;
    tell(`toolnines is at ${service.url} ${work}`);
    await stopped;
    await service.stop();
  } finally {
    await runtime.close();
  }
}
