import type { RecordKind } from "../model/record-kind.ts";
import { ALL_TIME, ceilTo, floorTo, HOUR_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { scan } from "./scan.ts";
import { instant, text } from "./tsv.ts";

export interface RecordChange {
  kind: string;
  id: string;
  time: number;
  active: boolean;
  /** Null removes the record. */
  body: string | null;
}

export interface RecordFilter extends Partial<TimeRange> {
  activeOnly?: boolean;
  ids?: readonly string[];
  idPrefix?: string;
  /** Top-level text fields that must have these values. */
  where?: Record<string, string | undefined>;
  limit?: number;
  offset?: number;
}

export function put<Value>(kind: RecordKind<Value>, value: Value): RecordChange {
  return {
    kind: kind.name,
    id: kind.id(value),
    time: Math.round(kind.time?.(value) ?? 0),
    active: kind.isActive?.(value) ?? true,
    body: JSON.stringify(value),
  };
}

export function remove<Value>(kind: RecordKind<Value>, id: string): RecordChange {
  return { kind: kind.name, id, time: 0, active: false, body: null };
}

const COLUMNS = ["kind", "id", "time", "active", "body", "deleted", "version"];

export class Records {
  readonly #db: Database;
  readonly #latest: { version: number };

  private constructor(db: Database, latest: { version: number }) {
    this.#db = db;
    this.#latest = latest;
  }

  /** Versions go on from the stored ones, so that a clock that was set back cannot hide a save. */
  static async open(db: Database): Promise<Records> {
    const [latest] = await db.tuples<[number]>("SELECT max(version) FROM records");
    return new Records(db, { version: latest?.[0] ?? 0 });
  }

  /** The same records, through another way to the same database. */
  through(db: Database): Records {
    return new Records(db, this.#latest);
  }

  /** Durable when it resolves. The changes are stored together or not at all. */
  async save(...changes: readonly RecordChange[]): Promise<void> {
    await this.saveAll(changes);
  }

  async saveAll(changes: readonly RecordChange[]): Promise<void> {
    if (changes.length === 0) return;
    const lines = changes.map(({ kind, id, time, active, body }) => {
      const version = Math.max(this.#latest.version + 1, Date.now() * 1000);
      this.#latest.version = version;
      const cells = [text(kind), text(id), instant(time), +active, text(body ?? ""), +(body === null), version];
      return `${cells.join("\t")}\n`;
    });
    await this.#db.insert("records", COLUMNS, Buffer.from(lines.join("")), [
      ...new Set(changes.map(({ kind }) => kind)),
    ]);
  }

  /** Every record of every kind, as it is stored. */
  async *all(): AsyncGenerator<RecordChange> {
    const select = "kind, id, toUnixTimestamp64Milli(time) AS savedTime, active, body";
    const table = { name: "records", sortingKey: "kind, id" };
    for await (const page of scan<RecordChange & { savedTime: number }>(this.#db, table, select)) {
      for (const { savedTime, ...record } of page) yield { ...record, time: savedTime };
    }
  }

  async get<Value>(kind: RecordKind<Value>, id: string): Promise<Value | undefined> {
    return (await this.list(kind, { ids: [id] }))[0];
  }

  /** Newest first. */
  async list<Value>(kind: RecordKind<Value>, filter: RecordFilter = {}): Promise<Value[]> {
    const fields = Object.entries(filter.where ?? {}).filter(([, value]) => value !== undefined);
    const { from = ALL_TIME.from, to = ALL_TIME.to } = filter;
    // A range that moves with the clock is read in whole hours, so that the query repeats.
    const stepMs = filter.limit === undefined && filter.offset === undefined ? HOUR_MS : 1;
    const rows = await this.#db.poll<[string, number]>(
      `SELECT body, toUnixTimestamp64Milli(time) FROM records FINAL
      WHERE kind = {recordKind:String}
        AND time >= fromUnixTimestamp64Milli({from:Int64}) AND time < fromUnixTimestamp64Milli({to:Int64})
        ${filter.activeOnly ? "AND active" : ""}
        ${filter.ids ? "AND id IN {ids:Array(String)}" : ""}
        ${filter.idPrefix ? "AND startsWith(id, {idPrefix:String})" : ""}
        ${fields.map((_, n) => `AND JSONExtractString(body, {field${n}:String}) = {value${n}:String}`).join(" ")}
      ORDER BY time DESC, id
      LIMIT {limit:UInt32} OFFSET {offset:UInt32}`,
      {
        recordKind: kind.name,
        from: floorTo(from, stepMs),
        to: ceilTo(to, stepMs),
        ids: filter.ids ?? [],
        idPrefix: filter.idPrefix ?? "",
        limit: filter.limit ?? 2 ** 32 - 1,
        offset: filter.offset ?? 0,
        ...Object.fromEntries(fields.map(([field], n) => [`field${n}`, field])),
        ...Object.fromEntries(fields.map(([, value], n) => [`value${n}`, value])),
      },
    );
    return rows.filter(([, time]) => time >= from && time < to).map(([body]) => kind.schema.parse(JSON.parse(body)));
  }
}
