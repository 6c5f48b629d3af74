import { startConsumer } from "../kafka/consumer.ts";
import { lagJobs } from "../kafka/lag-job.ts";
import { exposeProcess } from "../metrics/process.ts";
import { watchDependencies } from "../service/checks.ts";
import { evaluatorRole } from "../service/evaluator.ts";
import { intakeJobs } from "../service/jobs.ts";
import { sendingNothing } from "../service/outbound.ts";
import { ROLES, type Role } from "../service/roles.ts";
import type { Runtime } from "../service/runtime.ts";
import { schedule } from "../service/scheduler.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import { storeForJobs } from "../store/store.ts";
import { createGuard, unprotectedAddressProblem } from "./access.ts";
import { buildApp } from "./app.ts";
import { listenGrpc } from "./grpc.ts";

/** A client that is still sending after this long is cut off. It has no answer, so it sends again. */
const STOP_GRACE_MS = 5000;

export interface ServiceOptions {
  host: string;
  port: number;
  /** Undefined leaves gRPC off. */
  grpcPort?: number | undefined;
  /** What the web app says of its data. Only a live service sends anything out, and a replay runs no jobs. */
  mode: "live" | "demo" | "replay";
  roles?: readonly Role[];
}

export interface Service {
  url: string;
  /** Finishes the requests and jobs under way. The runtime stays open. */
  stop(): Promise<void>;
}

export async function startService(runtime: Runtime, options: ServiceOptions): Promise<Service> {
  const { host, port, grpcPort, mode, roles = ROLES } = options;
  const { config, kafka, health } = runtime;
  const fault = unprotectedAddressProblem(host, config.tokens);
  if (fault) throw new UserError(fault);
  if (mode !== "live") Object.assign(config, sendingNothing(config), { heartbeatUrl: undefined });

  watchDependencies(runtime, roles);
  exposeProcess(runtime.metrics);
  const app = await buildApp(runtime, { mode, healthOnly: !roles.includes("api") });
  const url = await app.listen({ host, port }).catch((error: unknown) => {
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another with --port.`);
  });
  config.publicUrl ??= url;

  const guard = createGuard(config.tokens);
  const authorize = (authorization: string | undefined): boolean => !guard("ingest", { authorization });
  const takesGrpc = grpcPort !== undefined && roles.includes("api");
  const grpc = takesGrpc ? await listenGrpc(runtime, { host, port: grpcPort, authorize }) : undefined;

  const consumer = kafka && roles.includes("consumer") ? startConsumer(runtime, kafka) : undefined;
  if (consumer) {
    const problem = "This consumer is not in its Kafka group";
    health.add({ name: "consumer", problem, stopsWork: !roles.includes("api"), passes: consumer.isAlive });
  }
  const evaluates = mode !== "replay" && roles.includes("evaluator");
  const forJobs = { ...runtime, store: storeForJobs(runtime.store) };
  const jobs = [
    ...(mode === "replay" ? [] : intakeJobs(forJobs)),
    ...(evaluates ? [...lagJobs(forJobs), evaluatorRole(forJobs)] : []),
  ];
  const scheduled = schedule(jobs, runtime.clock, runtime.log);
  return {
    url,
    async stop() {
      const cutOff = setTimeout(() => app.server.closeAllConnections(), STOP_GRACE_MS);
      await Promise.all([app.close(), grpc?.close(), consumer?.leave(), scheduled.stop()]);
      clearTimeout(cutOff);
    },
  };
}
