import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { rateCardJobs } from "../../src/metrics/rate-cards.ts";
import { startClickHouse } from "../support/clickhouse.ts";
import { findProgram } from "../support/programs.ts";
import { START, scratchFolder, testRuntime } from "../support/runtime.ts";
import { boardsOf, DASHBOARDS } from "./boards.ts";
import { expectedPanels, ODD_TOOL, SETTINGS, seed, serviceFor } from "./seed.ts";

const [FROM, TO] = [START / 1000, START / 1000 + 3599];
const hex = (name: string) => Buffer.from(name).toString("hex").toUpperCase();

/** As the plugin expands them. A variable that is not chosen is at All. */
function expand(sql: string, chosen: Record<string, string> = {}) {
  return sql
    .replace(/\$__conditionalAll\((.*?), \$(\w+)\)/g, (_, condition, name) => (name in chosen ? condition : "1=1"))
    .replace(/\$\{(\w+):singlequote\}/g, (_, name) => `'${hex(chosen[name] ?? "")}'`)
    .replace(/\$__timeFilter\((.*?)\)/g, `$1 >= toDateTime(${FROM}) AND $1 <= toDateTime(${TO})`)
    .replace(/\$__timeInterval\((.*?)\)/g, "toStartOfInterval(toDateTime($1), INTERVAL 3600 second)")
    .replaceAll("$__interval_s", "3600")
    .replaceAll("$__fromTime", `toDateTime(${FROM})`)
    .replaceAll("$__toTime", `toDateTime(${TO})`);
}

/** Text columns name a row, and numbers are its values. */
function shown(rows: Record<string, unknown>[]) {
  const entries = rows.map(({ time: _, ...row }) => [
    Object.values(row)
      .filter((value) => value && typeof value === "string")
      .join(" "),
    Object.fromEntries(Object.entries(row).filter(([, value]) => typeof value === "number")),
  ]);
  return Object.fromEntries(entries.filter(([, values]) => Object.keys(values).length > 0));
}

const OWN_HEALTH = {
  "Events stored a minute": {
    tool_calls: { Events: 1230 / 60 },
    model_calls: { Events: 8 / 60 },
    other_events: { Events: 1 / 60 },
  },
  "Age of events on arrival, 95th percentile": { "": { Age: 7 } },
  Deliveries: { "slack pending": { Count: 1 } },
};

test.skipIf(!findProgram("cc"))(
  "every panel's SQL gives the seeded values, to a user who can read nothing else",
  async () => {
    const moreUsers = readFileSync(join(DASHBOARDS, "../deploy/clickhouse/grafana-user.xml"), "utf8");
    const env = { CLICKHOUSE_GRAFANA_PASSWORD: "for-grafana" };
    const server = await startClickHouse(scratchFolder(), { password: "own", moreUsers, env });
    onTestFinished(server.kill);
    const store = { clickhouseUrl: server.url.replace("//", "//toolnines@"), clickhousePassword: "own" };
    const runtime = await testRuntime({ settings: { ...SETTINGS, store }, now: START + 7000 });
    await seed(runtime);
    await rateCardJobs(runtime)[0]?.run(START);

    async function asGrafana(sql: string) {
      const url = `${server.url}/?database=toolnines&max_execution_time=64&default_format=JSON`;
      const headers = { "x-clickhouse-user": "grafana", "x-clickhouse-key": "for-grafana" };
      const response = await fetch(url, { method: "POST", body: sql, headers });
      if (!response.ok) throw new Error(`${await response.text()}\n${sql}`);
      return (await response.json()).data;
    }

    for (const { name, panels, templating, annotations } of boardsOf("clickhouse")) {
      const expected: Record<string, object> = { ...expectedPanels(name), ...OWN_HEALTH };
      for (const { title, targets } of panels) {
        const rows = await asGrafana(expand(targets[0].rawSql, { service: serviceFor(title), tool: "grep" }));
        expect.soft(shown(rows), `${name}: ${title}`).toEqual(expected[title]);
      }
      const options = { service: ["default"], environment: ["default"], model: ["a", "b"], tool: ["grep", ODD_TOOL] };
      for (const variable of templating.list.filter(({ type }: { type: string }) => type === "query")) {
        const pairs = options[variable.name as "tool"].map((option) => [hex(option), option]);
        expect((await asGrafana(expand(variable.query))).map(Object.values).sort()).toEqual(pairs);
      }
      for (const { target } of annotations.list ?? []) {
        expect(await asGrafana(expand(target.rawSql))).toMatchObject([{ text: "Deployed &lt;b&gt;2" }]);
      }
      if (name !== "tool") continue;
      const { targets } = panels.find(({ title }: { title: string }) => title === "Calls");
      expect(await asGrafana(expand(targets[0].rawSql, { tool: ODD_TOOL }))).toEqual([{ Calls: 30 }]);
    }

    for (const sql of ["SELECT * FROM tool_calls", "SELECT * FROM records", "DROP VIEW v1_alerts"]) {
      await expect(asGrafana(sql)).rejects.toThrow(/ACCESS_DENIED|READONLY/);
    }
  },
);
