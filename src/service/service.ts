import { buildApp } from "../server/app.ts";
import { listenGrpc } from "../server/grpc.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import { evaluatorJobs, intakeJobs } from "./jobs.ts";
import type { Runtime } from "./runtime.ts";
import { schedule } from "./scheduler.ts";

export interface ServiceOptions {
  host: string;
  port: number;
  /** Undefined leaves gRPC off. */
  grpcPort?: number | undefined;
  /** What the web app says of its data. A replay runs no jobs, so nothing is evaluated again or sent. */
  mode: "live" | "demo" | "replay";
}

export interface Service {
  url: string;
  /** Finishes the requests and jobs under way. The runtime stays open. */
  stop(): Promise<void>;
}

export async function startService(runtime: Runtime, options: ServiceOptions): Promise<Service> {
  const { host, port, grpcPort, mode } = options;
  const app = await buildApp(runtime, { mode });
  const url = await app.listen({ host, port }).catch((error: unknown) => {
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another with --port.`);
  });
  runtime.config.publicUrl ??= url;
  const grpc =
    grpcPort === undefined ? undefined : await listenGrpc(runtime, { host, port: grpcPort, authorize: () => true });
  const jobs = mode === "replay" ? [] : [...intakeJobs(runtime), ...evaluatorJobs(runtime)];
  const scheduled = schedule(jobs, runtime.clock, runtime.log);
  return {
    url,
    async stop() {
      await Promise.all([app.close(), grpc?.close(), scheduled.stop()]);
    },
  };
}
