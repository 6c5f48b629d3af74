import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli, serve } from "../support/cli.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";
import { alertsOf, readiness, startDestinations, startTraffic } from "./traffic.ts";

test("kill -9 and SIGTERM under load lose nothing, and a second process is told who has the folder", async () => {
  const destinations = await startDestinations();
  const { env } = destinations;
  let service = await serve({ env });
  const { data } = service;
  const traffic = startTraffic(() => service.url, destinations, 4);
  const second = await runCli(["serve", "--port", "0", "--data", data]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`in use by process ${service.child.pid}`) });

  for (const signal of ["SIGKILL", "SIGTERM", "SIGKILL"] as const) {
    await traffic.goesOn();
    expect(await service.stop(signal)).toBe(signal === "SIGTERM" ? 0 : null);
    service = await serve({ data, env });
  }
  await traffic.endsExactly(service);
});

function canMount() {
  if (!findProgram("unshare")) return false;
  if (spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0) return true;
  if (process.env.CI === "true") throw new Error("CI must allow `unshare -rm`, to test a full disk");
  process.stderr.write("\nSKIPPED: the full-disk test, since `unshare -rm` cannot mount here\n");
  return false;
}

test.skipIf(!canMount())("a full disk is answered with 503, and once there is room all is counted once", async () => {
  const data = scratchFolder();
  const mount = 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"';
  const destinations = await startDestinations();
  const service = await serve({ env: destinations.env, data, under: ["unshare", "-rm", "sh", "-c", mount, data] });
  const traffic = startTraffic(() => service.url, destinations);
  await expect.poll(() => alertsOf(service), { interval: 500 }).toHaveLength(1);

  // The small disk exists only in the service's own view of the files.
  const filler = join(`/proc/${service.child.pid}/root`, data, "filler");
  expect(() => writeFileSync(filler, Buffer.alloc(64 * 2 ** 20))).toThrow("ENOSPC");
  await expect
    .poll(() => readiness(service))
    .toEqual({ status: 503, failing: expect.arrayContaining(["disk", "writes"]) });
  await expect.poll(() => traffic.refusals.length).toBeGreaterThan(10);

  rmSync(filler);
  await traffic.goesOn();
  await traffic.endsExactly(service);
});

test("slow clients hold nobody up, are cut off, leave nothing half stored, and do not delay a stop for long", async () => {
  const config = join(scratchFolder(), "toolnines.yaml");
  writeFileSync(config, "requestTimeoutSeconds: 3");
  const destinations = await startDestinations();
  const service = await serve({ env: destinations.env, args: ["--config", config] });
  const stall = async () => {
    const socket = connect(Number(new URL(service.url).port), "127.0.0.1").on("error", () => undefined);
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
    socket.write(
      'POST /v1/events HTTP/1.1\r\nhost: localhost\r\ncontent-length: 30000000\r\n\r\n{"tool":"slow","status":"ok"}\n',
    );
    return socket;
  };
  const slow = await Promise.all(Array.from({ length: 50 }, stall));
  const answers = Promise.all(slow.map(async (socket) => `${(await once(socket, "data"))[0]}`.split(" ")[1]));
  const traffic = startTraffic(() => service.url, destinations);
  await traffic.goesOn();
  expect(new Set(await answers)).toEqual(new Set(["408"]));
  await traffic.endsExactly(service);
  expect(traffic.refusals).toEqual([]);

  await stall();
  expect(await service.stop()).toBe(0);
});
