import { stableId } from "../shared/digest.ts";
import { type Database, onlyRow } from "./database.ts";
import { pricedCallsSql } from "./insights/priced-calls.ts";
import { bucketMiddleSql } from "./latency.ts";
import { SCHEMA_VERSION } from "./migrate.ts";
import { EVENT_TABLES } from "./rows.ts";

const SCOPE = "service, environment";

const toolTotals = (table: string): string => `
  SELECT time, ${SCOPE}, tool, model, harnessVersion, errorClass, groupId, title AS groupTitle, calls, durationSumMs,
    arrayMap(bucket -> ${bucketMiddleSql("bucket")}, mapKeys(latency)) AS latencyMs, mapValues(latency) AS latencyCalls,
    hiddenCalls
  FROM ${table} FINAL
  WHERE calls > 0`;

const textFields = (...names: string[]): string =>
  names.map((name) => `JSONExtractString(records.body, '${name}') AS ${name}`).join(", ");

const STORED_CARDS =
  "(SELECT ifNull(anyOrNull(JSONExtractString(body, 'json')), '[]') FROM records FINAL WHERE kind = 'rate_cards')";

/**
 * What Grafana and users' own queries read. A view's columns are a promise: add to them, and never change one.
 * They hold no data, so a start writes them anew when they have changed.
 */
const VIEWS: Record<string, string> = {
  v1_tool_minutes: toolTotals("tool_minutes"),
  v1_tool_hours: toolTotals("tool_hours"),
  v1_model_calls: `
    SELECT time, ${SCOPE}, model, harnessVersion, uncached AS uncachedInputTokens, cached AS cachedInputTokens,
      written AS cacheWriteTokens, output AS outputTokens, cost AS costUsd, hasCacheCount
    FROM ${pricedCallsSql("true", `assumeNotNull(${STORED_CARDS})`)}`,
  v1_model_call_checks: `
    SELECT time, ${SCOPE}, model, harnessVersion, reasoning, cacheCause, lostTokens
    FROM model_call_checks FINAL`,
  v1_alerts: `
    SELECT id, time AS firedAt, parseDateTime64BestEffortOrNull(JSONExtractString(body, 'resolvedAt'), 3) AS resolvedAt,
      ${textFields("service", "environment", "kind", "severity", "tool", "model", "errorClass", "title")}
    FROM records FINAL
    WHERE records.kind = 'alert'`,
  v1_deploys: `
    SELECT time, ${SCOPE}, harnessVersion, JSONExtractString(body, 'description') AS description
    FROM other_events FINAL
    WHERE type = 'deploy'`,
  v1_deliveries: `SELECT time, ${textFields("destination", "state")} FROM records FINAL WHERE kind = 'delivery'`,
  v1_arrivals: EVENT_TABLES.map(
    (table) => `
      SELECT receivedAt, time, '${table}' AS kind, ${SCOPE}, backfill FROM ${table} FINAL`,
  ).join(" UNION ALL"),
};

const STORED_VIEWS = `
  SELECT currentUser() AS definer, currentDatabase() AS place, groupArray(comment) AS comments
  FROM system.tables WHERE database = currentDatabase() AND engine = 'View'`;

/** ClickHouse rewrites a view's text, so its comment holds a digest of all that it was made from. */
export async function createViews(db: Database): Promise<void> {
  const { definer, place, comments } = await onlyRow<{ definer: string; place: string; comments: string[] }>(
    db,
    STORED_VIEWS,
  );
  // As their definer, they let a user read totals who may not read error text or the key that user ids are hashed with.
  const security = db.isEmbedded ? "" : "DEFINER = CURRENT_USER SQL SECURITY DEFINER";
  for (const [name, select] of Object.entries(VIEWS)) {
    const statement = `CREATE OR REPLACE VIEW ${name} ${security} AS (${select})`;
    const comment = `toolnines ${stableId(statement, definer, place, SCHEMA_VERSION)}`;
    if (!comments.includes(comment)) await db.command(`${statement} COMMENT '${comment}'`);
  }
}
