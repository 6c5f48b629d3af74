import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CLI = join(import.meta.dirname, "../../dist/cli/main.js");
const CLOCK_TICKS = 100;

/** Starts a program and waits for it to say `pattern` on standard error. CPU and memory are read from Linux's /proc. */
export async function started(program, args, pattern, env = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"], env: { PATH: process.env.PATH, ...env } });
  const exited = once(child, "exit");
  let said = "";
  const address = await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      said += text;
      if (pattern.test(said)) resolve(pattern.exec(said)[1]);
    });
    exited.then(() => reject(new Error(said)), reject);
  });
  const status = (field) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]);
  return {
    address,
    log: () => said,
    cpuSeconds() {
      const fields = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ");
      return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS;
    },
    residentMb: () => status("VmRSS") / 1024,
    peakMb: () => status("VmHWM") / 1024,
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Lends a server on a data folder of its own. `args` are Node's, and the folder is added to them. */
export async function withServer(args, env, use) {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
  const server = await started(process.execPath, [...args, folder], / is at (\S+)\s/, env);
  try {
    return await use({ ...server, folder });
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

export const SERVE = [CLI, "serve", "--port", "0", "--grpc-port", "0", "--data"];
