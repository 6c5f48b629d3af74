// Run from source, as under test, a worker thread of the service starts with this file, so that it can load .ts.
import { workerData } from "node:worker_threads";

// The loader has a thread of its own, which has no such data.
if (workerData?.hashKey ?? workerData?.settings) (await import("tsx/esm/api")).register();
