import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";

const run = promisify(execFile);

/** librdkafka's mock broker, which kcat starts in place of the one that it is given. It speaks the real protocol. */
export async function startKafka() {
  const args = ["-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1", "-C", "-t", "keep", "-q"];
  const child = spawn("kcat", args, { stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const address = await new Promise<string>((resolve, reject) => {
    let said = "";
    child.stderr.on("data", (text) => {
      said += text;
      const [, found] = /replaced with (127\.0\.0\.1:\d+)\s/.exec(said) ?? [];
      if (found) resolve(found);
    });
    child.on("exit", () => reject(new Error(`kcat ended: ${said}`)));
  });

  return {
    address,
    env: { TOOLNINES_KAFKA_BROKERS: address },
    /** The broker takes connections and answers nothing, as when packets are lost. */
    freeze: () => child.kill("SIGSTOP"),
    thaw: () => child.kill("SIGCONT"),

    /** One message a line, through librdkafka, as a harness in another language would send them. */
    async produce(topic: string, lines: readonly string[], options: readonly string[] = []) {
      const producing = run("kcat", ["-b", address, "-P", "-t", topic, ...options]);
      producing.child.stdin?.end(lines.join("\n"));
      await producing;
    },

    async read(topic: string) {
      const { stdout } = await run("kcat", ["-b", address, "-C", "-t", topic, "-e", "-q", "-J"], {
        maxBuffer: 2 ** 26,
      });
      const lines = stdout.split("\n").filter(Boolean);
      return lines.map((line) => {
        const { key, payload, partition, headers = [] } = JSON.parse(line);
        const pairs = headers.flatMap((name: string, at: number) => (at % 2 ? [] : [[name, headers[at + 1]]]));
        return { key, value: payload as string, partition, headers: Object.fromEntries(pairs) };
      });
    },
  };
}
