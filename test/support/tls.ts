import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { onTestFinished } from "vitest";
import { listen } from "./ports.ts";
import { scratchFolder } from "./runtime.ts";

const pipeBothWays = (client: Socket, upstream: Socket) => void client.pipe(upstream).pipe(client);

/** TLS in front of a local port, with a certificate of its own. Needs `openssl`. */
export async function tlsFront(upstreamPort: number, relay = pipeBothWays) {
  const folder = scratchFolder();
  const [caFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test".split(" ");
  const files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", keyFile, "-out", caFile];
  execFileSync("openssl", [...request, ...files], { stdio: "ignore" });

  const server = createServer({ cert: readFileSync(caFile), key: readFileSync(keyFile) }, (client) => {
    const upstream = connect(upstreamPort, "127.0.0.1");
    client.on("error", () => undefined).on("close", () => upstream.destroy());
    upstream.on("error", () => undefined).on("close", () => client.destroy());
    relay(client, upstream);
  });
  onTestFinished(() => void server.close());
  return { port: await listen(server), caFile };
}
