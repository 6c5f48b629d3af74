import { defineConfig } from "vitest/config";
import { findProgram } from "./test/support/programs.ts";

// These open no store and start no process.
const FAST = ["test/**/*.fast.test.ts"];

// Files share a worker and the modules that it has loaded, but for these, which hold a browser or instrument the process.
const ISOLATED = ["test/{web,sdk,python}/**/*.test.ts", "test/otlp/{exporters,langchain}.test.ts"];

// These run a second time on a ClickHouse server. TEST_ON_SERVER="test/**/*.test.ts" runs any others there.
const ON_SERVER = process.env.TEST_ON_SERVER?.split(",") ?? [
  "test/store/**/*.test.ts",
  "test/classify/{groups,upgrade}.test.ts",
];

const onServer = { name: "server", include: ON_SERVER, exclude: FAST, globalSetup: "test/support/server-mode.ts" };

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "fast", include: FAST } },
      { extends: true, test: { name: "embedded", include: ["test/**/*.test.ts"], exclude: [...FAST, ...ISOLATED] } },
      { extends: true, test: { name: "isolated", include: ISOLATED, exclude: FAST, isolate: true, unstubEnvs: false } },
      ...(findProgram("cc") ? [{ extends: true as const, test: onServer }] : []),
    ],
    // The embedded ClickHouse serves one folder per process and does not survive a terminated worker thread.
    pool: "forks",
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    // One more than CI has cores, since the tests of outages mostly wait.
    maxWorkers: 3,
    experimental: { fsModuleCache: true },
    testTimeout: 180_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
