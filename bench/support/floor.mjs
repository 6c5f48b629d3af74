// The least that a durable service could do: each body's bytes go unparsed to a bare table of the embedded ClickHouse,
// in group commits with fsync.
import { createServer } from "node:http";
import { join } from "node:path";
import { createChdbConnection } from "chdb/connection";
import { GroupCommit } from "../../dist/shared/group-commit.js";
import { openEmbedded } from "../../dist/store/embedded.js";

const [folder] = process.argv.slice(2);
const db = await openEmbedded({ folder, memoryLimitMb: 4096 });
await db.command(`
  CREATE TABLE tool_calls (
    time DateTime64(3), sessionId String, id String, tool LowCardinality(String), model LowCardinality(String),
    status LowCardinality(String), durationMs Float32, resultSize UInt64, arguments String, error String,
    harnessVersion LowCardinality(String), labels Map(String, String)
  ) ENGINE = ReplacingMergeTree ORDER BY (toStartOfMinute(time), sessionId, id)
  SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`);

const { chdb } = createChdbConnection({ path: join(folder, "clickhouse") });
const insert = {
  table: "toolnines.tool_calls",
  format: "JSONEachRow",
  settings: { date_time_input_format: "best_effort" },
};
const queue = new GroupCommit({
  destination: "The floor",
  commit: (bodies) => chdb.rawInsert({ ...insert, values: Buffer.concat(bodies.flat()) }),
  maxGroupBytes: Number.POSITIVE_INFINITY,
  small: { bytes: 0, spacingMs: 0 },
});

const server = createServer(async (request, response) => {
  await queue.add(await request.toArray(), 1);
  response.end("{}");
});
server.listen(0, "127.0.0.1", () => console.error(`The floor is at http://127.0.0.1:${server.address().port}`));
