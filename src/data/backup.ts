import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { messageOf, UserError } from "../shared/errors.ts";
import { VERSION } from "../shared/package-files.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { dumpTables, loadTables, type TablePage } from "../store/dump.ts";
import { SCHEMA_VERSION } from "../store/migrate.ts";
import { jsonLine } from "./json-line.ts";

// A backup is gzipped JSON Lines: a heading, pages of rows, and an ending that counts them.

const headingSchema = z.object({
  backupOf: z.literal("toolnines"),
  version: z.string(),
  schemaVersion: z.int().min(1),
  madeAt: z.string(),
});
const pageSchema = z.object({ table: z.string(), columns: z.array(z.string()), count: z.int(), rows: z.string() });
const endingSchema = z.object({ totalRows: z.int() });

export type BackupSummary = z.infer<typeof headingSchema> & z.infer<typeof endingSchema>;

/** Fails, and never just ends, if the store does. */
export function backupStream(db: Database, now: number): Readable {
  async function* lines(): AsyncGenerator<string> {
    yield jsonLine({ backupOf: "toolnines", version: VERSION, schemaVersion: SCHEMA_VERSION, madeAt: iso(now) });
    let totalRows = 0;
    for await (const page of dumpTables(db)) {
      totalRows += page.count;
      yield jsonLine(page);
    }
    yield jsonLine({ totalRows });
  }
  return pipeline(Readable.from(lines(), { highWaterMark: 1 }), createGzip({ level: 3 }), () => undefined);
}

async function* readLines(file: string): AsyncGenerator<unknown> {
  try {
    const input = pipeline(createReadStream(file), createGunzip(), () => undefined);
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  } catch (error) {
    throw new UserError(`Cannot read ${file} as a backup: ${messageOf(error)}`);
  }
}

/** Reads the whole file, and throws unless it is a complete backup that this version can restore. */
export async function checkBackup(file: string): Promise<BackupSummary> {
  let heading: z.infer<typeof headingSchema> | undefined;
  let last: unknown;
  let totalRows = 0;
  for await (last of readLines(file)) {
    heading ??= headingSchema.safeParse(last).data;
    if (!heading) break;
    if (heading.schemaVersion > SCHEMA_VERSION) {
      throw new UserError(
        `${file} was made by toolnines ${heading.version}, which is newer than this one. Upgrade first.`,
      );
    }
    totalRows += pageSchema.safeParse(last).data?.count ?? 0;
  }
  if (!heading) throw new UserError(`${file} is not a toolnines backup.`);
  if (endingSchema.safeParse(last).data?.totalRows !== totalRows) throw new UserError(`${file} is not complete.`);
  return { ...heading, totalRows };
}

/** `summary` is what `checkBackup` gave for the file. */
export function restoreBackup(db: Database, file: string, summary: BackupSummary): Promise<void> {
  async function* pages(): AsyncGenerator<TablePage> {
    for await (const line of readLines(file)) {
      const { data } = pageSchema.safeParse(line);
      if (data) yield data;
    }
  }
  return loadTables(db, summary.schemaVersion, pages());
}
