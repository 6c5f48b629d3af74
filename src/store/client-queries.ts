import type { ClickHouseClient } from "@clickhouse/client";
import type { Database, Params } from "./database.ts";

type Queries = Pick<Database, "rows" | "tuples" | "json" | "command">;

/** The part of a Database that is the same on every transport. */
export function queriesOn(client: ClickHouseClient): Queries {
  async function select<Row>(query: string, params: Params | undefined, format: "JSON" | "JSONCompact") {
    const result = await client.query({ query, query_params: params, format });
    return (await result.json<Row>()).data;
  }
  return {
    rows: (sql, params) => select(sql, params, "JSON"),
    tuples: (sql, params) => select(sql, params, "JSONCompact"),
    json: async (query, params) => (await client.query({ query, query_params: params, format: "JSONCompact" })).text(),
    async command(query, params) {
      await client.command({ query, query_params: params });
    },
  };
}
