// Runs the real agents through the proxy, set up as `toolnines connect` says, and prints what the proxy sent.
// Arguments: the folder that they are installed in, and a scratch folder. It must have a network of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { scriptedModel } from "./model.ts";
import { RUNS, type Run } from "./runs.ts";

const [installed, scratch] = process.argv.slice(2);
const CLI = join(import.meta.dirname, "../../../dist/cli/main.js");
const env = { PATH: process.env.PATH };
if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("The agents must reach nothing but loopback");

async function run(name: string, { source, command: [program, ...args], script, takesWebSockets, ...agent }: Run) {
  const lines: string[] = [];
  const service = createServer(async (request, response) => {
    lines.push(...(await text(request)).split("\n"));
    response.end('{"rejected":[]}');
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${service.address().port}`;
  const model = await scriptedModel(script, { takesWebSockets });

  const connect = [CLI, "connect", source, "--proxy", "--url", url, "--json"];
  const [start, settings] = JSON.parse((await promisify(execFile)(process.execPath, connect, { env })).stdout).steps;
  const command = start.text.replace("toolnines", 'exec "$0" "$1"').replace(/https:\/\/[\w.]+/, model.url);
  const proxy = spawn("sh", ["-c", command, process.execPath, CLI], { env, stdio: ["ignore", "ignore", "pipe"] });
  await once(proxy.stderr, "readable");
  const proxySaid = text(proxy.stderr);

  const home = join(scratch, name);
  for (const [file, content] of Object.entries({
    ".profile": "",
    "work/notes.txt": "",
    ...agent.files(settings.text),
  })) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), content);
  }
  const shell = [
    '. ~/.profile && exec "$@" 2>&1',
    "sh",
    process.execPath,
    join(installed, "node_modules", program),
    ...args,
  ];
  const options = {
    cwd: join(home, "work"),
    env: { ...env, ...agent.env, HOME: home, TMPDIR: home },
    timeout: 120_000,
  };
  const child = spawn("sh", ["-c", ...shell], { ...options, stdio: ["ignore", "pipe", "ignore"] });
  const [said, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  proxy.kill();
  return { code, said, proxySaid: await proxySaid, lines, modelCalls: model.seen };
}

const results = {};
for (const [name, each] of Object.entries(RUNS)) results[name] = await run(name, each);
process.stdout.write(JSON.stringify(results), () => process.exit());
