// Vitest compiles only what its own thread imports. A worker thread of the service inherits this file, and so loads .ts too.
import { workerData } from "node:worker_threads";

if (workerData?.hashKey) (await import("tsx/esm/api")).register();
