import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { loadConfig } from "../../src/config/load.ts";
import { buildApp } from "../../src/server/app.ts";
import { openRuntime } from "../../src/service/runtime.ts";
import { groupBy } from "../../src/shared/group-by.ts";
import type { JsonSchema } from "./fields.ts";
import { code, page, table } from "./markdown.ts";

const INTRODUCTION = `[The API](../api.md) explains ranges, paging and failures, and [access](../operations.md#access) the scopes of tokens.
\`/api/v1/openapi.json\` has the type of every parameter and answer. In the tables, _range_ stands for \`from\`, \`to\`, \`service\`
and \`environment\`, and _page_ for \`limit\` and \`offset\`.`;

const SHARED_PARAMETERS = { _range_: ["from", "to", "service", "environment"], _page_: ["limit", "offset"] };

interface Operation {
  summary?: string;
  description?: string;
  security: unknown[];
  parameters?: { name: string; in: string }[];
  requestBody?: { content: Record<string, { schema?: JsonSchema }> };
}

/** Routes are registered with a running store, so this opens an empty one. */
async function readPaths(): Promise<Record<string, Record<string, Operation>>> {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-docs-"));
  const config = loadConfig(undefined, {});
  const runtime = await openRuntime({ config, clock: Date.now, log: pino({ level: "silent" }), folder });
  try {
    const app = await buildApp(runtime, { mode: "live" });
    const { paths } = (await app.inject("/api/v1/openapi.json")).json();
    await app.close();
    return paths;
  } finally {
    await runtime.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function queryOf({ parameters = [] }: Operation): string {
  const names = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
  const shared = Object.entries(SHARED_PARAMETERS).filter(([, all]) => all.every((name) => names.includes(name)));
  const own = names.filter((name) => !shared.some(([, all]) => all.includes(name)));
  return [...shared.map(([label]) => label), ...own.map(code)].join(", ");
}

function bodyOf({ requestBody }: Operation): string {
  const schema = requestBody?.content["application/json"]?.schema ?? {};
  const names = (schema.anyOf ?? [schema]).flatMap(({ properties = {} }) => Object.keys(properties));
  return [...new Set(names)].map(code).join(", ");
}

function scopeOf({ security, description = "" }: Operation): string {
  if (security.length === 0) return "none";
  const [, scope] = /the (\w+) scope/.exec(description) ?? [];
  if (!scope) throw new Error(`No scope is named in "${description}"`);
  return code(scope);
}

export async function routesPage(): Promise<string> {
  const routes = Object.entries(await readPaths()).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({ path, method: method.toUpperCase(), operation })),
  );
  const sectionOf = ({ path }: { path: string }): string =>
    path.startsWith("/api/") ? "The JSON API" : "Intake, health and integrations";
  return page("Routes", "the OpenAPI document", [
    INTRODUCTION,
    ...groupBy(routes, sectionOf).flatMap((own) => [
      `## ${sectionOf(own[0])}`,
      table(
        ["Route", "Token", "Does", "Query", "Body"],
        own.map(({ method, path, operation }) => [
          code(`${method} ${path}`),
          scopeOf(operation),
          operation.summary ?? "",
          queryOf(operation),
          bodyOf(operation),
        ]),
      ),
    ]),
  ]);
}
