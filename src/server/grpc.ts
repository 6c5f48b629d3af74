import type { Runtime } from "../service/runtime.ts";

export interface GrpcOptions {
  host: string;
  port: number;
  /** Whether a call with this `authorization` metadata may send events. */
  authorize(authorization: string | undefined): boolean;
}

export interface GrpcListener {
  port: number;
  close(): Promise<void>;
}

/** Undefined when the port is taken: the service warns and goes on without gRPC. */
export async function listenGrpc(_runtime: Runtime, _options: GrpcOptions): Promise<GrpcListener | undefined> {
  return undefined;
}
