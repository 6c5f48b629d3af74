import type { Database } from "./database.ts";
import { EVENT_TABLES } from "./rows.ts";

/** On one thread, which keeps the rows in order and costs the least. */
const SETTINGS = "input_format_parallel_parsing = 0, max_threads = 1";

/** The embedded engine's inserts, from a file of TabSeparated lines. */
export function fileInserts(queries: Pick<Database, "tuples" | "command">) {
  const types = new Map<string, Map<string, string>>();

  async function structureOf(table: string, columns: readonly string[]): Promise<string> {
    let known = types.get(table);
    // A migration may have added some.
    if (!known || !columns.every((column) => known?.has(column))) {
      const rows = await queries.tuples<[string, string]>(
        "SELECT name, type FROM system.columns WHERE database = currentDatabase() AND table = {table:String}",
        { table },
      );
      known = new Map(rows.map(([name, type]) => [name, type.replaceAll("LowCardinality(String)", "String")]));
      types.set(table, known);
    }
    return columns.map((column) => `${column} ${known.get(column) ?? "String"}`).join(", ");
  }

  return async (table: string, columns: readonly string[], file: string): Promise<void> => {
    const into = `INSERT INTO ${table} (${columns.join(", ")})`;
    if (!EVENT_TABLES.some((name) => name === table)) {
      return queries.command(`${into} FROM INFILE '${file}' FORMAT TabSeparated`);
    }
    // Parsing into plain strings, and making their dictionaries afterwards, takes a third of the time.
    const structure = (await structureOf(table, columns)).replaceAll("'", "''");
    await queries.command(`${into} SELECT * FROM file('${file}', TabSeparated, '${structure}') SETTINGS ${SETTINGS}`);
  };
}
