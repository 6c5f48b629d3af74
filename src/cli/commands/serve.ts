import { type Command, Option } from "commander";
import { configOption, dataOption, parsePort, portOption } from "../options.ts";
import { tell } from "../output.ts";
import { untilStopped } from "../signals.ts";

interface ServeOptions {
  host: string;
  port: number;
  grpcPort: number;
  data: string;
  config?: string;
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
    .action(serve);
}

async function serve({ host, port, grpcPort, data, config: file }: ServeOptions): Promise<void> {
  const stopped = untilStopped();
  const { loadConfig } = await import("../../config/load.ts");
  const { createLog } = await import("../../service/log.ts");
  const { openRuntime } = await import("../../service/runtime.ts");
  const { startService } = await import("../../service/service.ts");

  const config = loadConfig(file);
  const runtime = await openRuntime({ config, clock: Date.now, log: createLog(config), folder: data });
  try {
    const service = await startService(runtime, { host, port, grpcPort, mode: "live" });
    tell(`toolnines is at ${service.url} and takes events at ${service.url}/v1/events`);
    await stopped;
    await service.stop();
  } finally {
    await runtime.close();
  }
}
