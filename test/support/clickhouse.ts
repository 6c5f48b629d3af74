import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./ports.ts";

// libchdb is all of ClickHouse. Entered through its command line, it can start ClickHouse's own HTTP server.
const LAUNCHER = `
  void *chdb_query_cmdline(int, char **);
  int main(int count, char **arguments) { chdb_query_cmdline(count, arguments); }`;

function launcherIn(folder: string) {
  const program = join(folder, "clickhouse-server");
  if (existsSync(program)) return program;
  const platform = process.platform === "linux" ? `linux-${process.arch}-gnu` : `${process.platform}-${process.arch}`;
  const library = dirname(createRequire(import.meta.url).resolve(`@chdb/lib-${platform}/package.json`));
  const link = [join(library, "libchdb.so"), `-Wl,-rpath,${library}`];
  execFileSync("cc", ["-x", "c", "-", "-x", "none", "-o", program, ...link], { input: LAUNCHER });
  return program;
}

function configIn(folder: string, password: string, moreUsers: string) {
  const [config, users] = [join(folder, "config.xml"), join(folder, "users.xml")];
  writeFileSync(config, `<clickhouse><users_config>${users}</users_config></clickhouse>`);
  writeFileSync(
    users,
    `<clickhouse>
      <profiles><default/></profiles>
      <quotas><default/></quotas>
      <users>
        <default><password/><networks><ip>::/0</ip></networks><profile>default</profile></default>
        <toolnines><password>${password}</password><networks><ip>::/0</ip></networks><profile>default</profile></toolnines>
      </users>
    </clickhouse>`,
  );
  mkdirSync(join(folder, "users.d"));
  writeFileSync(join(folder, "users.d", "more.xml"), moreUsers);
  return config;
}

/**
 * A real ClickHouse server in a process of its own. Needs `cc`. After `kill`, `start` brings it back as it was.
 * A `password` is for a user named toolnines.
 */
export async function startClickHouse(folder: string, { password = "", moreUsers = "<clickhouse/>", env = {} } = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = [
    `--path=${join(folder, "server")}`,
    ...(password ? [`--config-file=${configIn(folder, password, moreUsers)}`] : []),
    "--listen_host=127.0.0.1",
    `--http_port=${port}`,
    "--query=SYSTEM START LISTEN HTTP; SELECT sleep(1) FROM numbers(3600) SETTINGS max_block_size = 1 FORMAT Null",
  ];
  let kill = async () => {};

  async function start() {
    const child = spawn(launcherIn(folder), args, { stdio: ["ignore", "ignore", "inherit"], env });
    const exited = once(child, "exit");
    kill = async () => {
      child.kill("SIGKILL");
      await exited;
    };
    while (!(await fetch(`${url}/ping`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error("ClickHouse ended before it served");
      await sleep(50);
    }
  }
  await start();
  return { url, port, start, kill: () => kill() };
}
