import { inParameterBatches } from "./batches.ts";
import { eventTables, type Table } from "./catalog.ts";
import type { Database, Params } from "./database.ts";

// A trace is a text of an event that features may copy into their records, and that may tell whose event it was.
// A label or an experiment leaves two: its value, and `name=value`.

export interface Condition {
  sql: string;
  params: Params;
}

const PAIRS = "arrayConcat(labels::Array(Tuple(String, String)), experiments::Array(Tuple(String, String)))";
const tracesOf = (pairs: string): string =>
  `arrayFlatten(arrayMap(pair -> [pair.2, concat(pair.1, '=', pair.2)], ${pairs}))`;
const IDENTIFYING = ["sessionId", "parentSessionId", "userHash", "title"];
/** A label's value may equal one of these, and must not take the name out of other people's alerts. */
const NAMES = ["service", "environment", "model", "harnessVersion", "tool", "errorClass"];

function textsOf({ columns }: Table, wanted: readonly string[]): string {
  const own = wanted.filter((column) => columns.includes(column)).map((column) => `${column}::String`);
  return `arrayConcat([${own.join(", ")}], ${tracesOf(PAIRS)})`;
}

async function distinctTexts(
  db: Database,
  texts: (table: Table) => string,
  { sql, params }: Condition,
): Promise<string[]> {
  const selects = (await eventTables(db)).map(
    (table) =>
      `SELECT DISTINCT text FROM ${table.name} ARRAY JOIN ${texts(table)} AS text WHERE text != '' AND (${sql})`,
  );
  return (await db.tuples<[string]>(selects.join(" UNION DISTINCT "), params)).map(([text]) => text);
}

export function listTraces(db: Database, events: Condition): Promise<string[]> {
  return distinctTexts(db, (table) => textsOf(table, IDENTIFYING), events);
}

/** Only of the labels and experiments whose names pass, since one such as a request's id has a value for each event. */
export async function listLabelTraces(
  db: Database,
  events: Condition,
  isWanted: (name: string) => boolean,
): Promise<string[]> {
  const wanted = (await distinctTexts(db, () => `arrayMap(pair -> pair.1, ${PAIRS})`, events)).filter(isWanted);
  const texts = (): string => tracesOf(`arrayFilter(pair -> has({names:Array(String)}, pair.1), ${PAIRS})`);
  const found: string[][] = [];
  for (const names of wanted.length > 0 ? inParameterBatches(wanted) : []) {
    found.push(await distinctTexts(db, texts, { sql: events.sql, params: { ...events.params, names } }));
  }
  return found.flat();
}

/** Those of the texts that one of the events has, or that are a title in the totals. */
export async function tracesInUse(
  db: Database,
  candidates: readonly string[],
  events: Condition,
): Promise<Set<string>> {
  const inUse = new Set<string>();
  for (const texts of candidates.length > 0 ? inParameterBatches(candidates) : []) {
    const condition = { sql: `text IN {texts:Array(String)} AND (${events.sql})`, params: { ...events.params, texts } };
    for (const text of await distinctTexts(db, (table) => textsOf(table, [...IDENTIFYING, ...NAMES]), condition))
      inUse.add(text);
    const sql = "SELECT DISTINCT title FROM tool_hours FINAL WHERE calls > 0 AND title IN {texts:Array(String)}";
    for (const [title] of await db.tuples<[string]>(sql, { texts })) inUse.add(title);
  }
  return inUse;
}
