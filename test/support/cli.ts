import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./runtime.ts";

export const CLI = join(import.meta.dirname, "../../dist/cli/main.js");

const environment = (env: Record<string, string>) => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TOOLNINES_"))),
  ...env,
});

/** `under` is a command that ends by running its arguments, such as `unshare`. */
function start(args: readonly string[], env: Record<string, string>, under: readonly string[] = []) {
  const [program = "", ...rest] = [...under, process.execPath, CLI, ...args];
  const child = spawn(program, rest, { env: environment(env) });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const exited = once(child, "close").then(([code]) => code as number | null);
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop("SIGKILL")));
  return { child, output, exited, stop };
}

/** Runs the built CLI to its end. */
export async function runCli(args: readonly string[], { env = {}, input = "" as string | Buffer } = {}) {
  const { child, output, exited } = start(args, env);
  child.stdin.on("error", () => undefined).end(input);
  return { code: await exited, ...output };
}

/** Starts a command that serves, and waits for the address that it prints. */
export async function startCli(
  args: readonly string[],
  env: Record<string, string> = {},
  under: readonly string[] = [],
) {
  const started = start(args, env, under);
  const url = await new Promise<string>((resolve, reject) => {
    started.child.stderr.on("data", () => {
      const [, found] = / is at (http:\/\/[\w.]+:\d+)\D/.exec(started.output.stderr) ?? [];
      if (found) resolve(found);
    });
    started.exited.then(() => reject(new Error(`It ended before it served:\n${started.output.stderr}`)));
  });
  return { ...started, url };
}

/** The built service in a process of its own, on free ports. */
export async function serve({ data = scratchFolder(), env = {}, args = [] as string[], under = [] as string[] } = {}) {
  const service = await startCli(["serve", "--port", "0", "--grpc-port", "0", "--data", data, ...args], env, under);
  return {
    ...service,
    data,
    post: (events: readonly unknown[]) =>
      fetch(`${service.url}/v1/events`, {
        method: "POST",
        body: events.map((event) => JSON.stringify(event)).join("\n"),
      }),
    async list(name: string) {
      const response = await fetch(`${service.url}/api/v1/${name}?from=2000-01-01`);
      return (await response.json())[name];
    },
  };
}

export { findProgram } from "./programs.ts";
