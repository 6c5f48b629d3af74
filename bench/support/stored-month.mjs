// A month of traffic, written by ClickHouse itself: sending 20 million events through intake would measure intake.
import { DAY_MS, iso } from "../../dist/shared/time.js";

export const DAYS = 30;
export const END = Date.parse("2026-03-31T14:37:00Z");

const CALLS_PER_SESSION = 20;
/** One session in this many also reports its model calls. */
const MODEL_CALL_SHARE = 10;

/** 25 tools and 6 models, both skewed, with a release every three days that takes a day to roll out. */
const CALLS = `
  WITH intDiv(number, ${CALLS_PER_SESSION}) AS session, number % ${CALLS_PER_SESSION} AS step,
    cityHash64(session) AS ofSession, cityHash64(number, 1) / pow(2, 64) AS draw, cityHash64(number, 2) AS chance,
    toInt64({start:Int64} + session * {sessionGapMs:Float64} + step * 15000) AS at
  SELECT fromUnixTimestamp64Milli(at) AS time, concat('session-', hex(ofSession)) AS sessionId,
    concat('call-', toString(step)) AS id, hex(cityHash64(ofSession % 5000)) AS userHash,
    'default' AS service, 'default' AS environment,
    concat('model-', toString(floor(6 * pow(ofSession % 1000 / 1000, 2)))) AS model,
    concat('1.', toString(intDiv(at - {start:Int64} + intDiv(ofSession, 7) % ${DAY_MS}, ${3 * DAY_MS}))) AS harnessVersion,
    if(at > ${END - 3 * DAY_MS}, map('short-prompt', if(ofSession % 2 = 0, 'on', 'control')), map()) AS experiments,
    map('os', ['linux', 'macos', 'windows'][1 + ofSession % 3]) AS labels, time AS receivedAt,
    concat('tool-', toString(floor(25 * pow(draw, 3)))) AS tool, step, ofSession, chance
  FROM numbers({first:UInt64}, {count:UInt64})`;

const COMMON =
  "time, sessionId, id, userHash, service, environment, model, harnessVersion, experiments, labels, receivedAt";

/** One call in twenty fails, in one of 20 groups for each tool. */
const TOOL_CALLS = `
  INSERT INTO tool_calls (${COMMON}, tool, durationMs, resultSize, argumentShape, errorClass, fingerprint, groupId, title, errorMessage, arguments)
  WITH chance % 20 = 0 AS failed, toUInt8(20 * pow(intDiv(chance, 20) % 1000 / 1000, 2)) AS kind
  SELECT ${COMMON}, tool, exp(2 + (chance % 997) / 200), chance % 9000, '{"path":"string(24)"}',
    if(failed, if(kind = 19, 'Unknown', ['InvalidArguments', 'UnexpectedEnvironment', 'Timeout', 'ProviderError', 'UserAborted'][1 + kind % 5]), ''),
    if(failed, lower(hex(cityHash64(tool, kind))), '') AS print, print,
    if(failed, concat('Error ', toString(kind), ' of ', tool), '') AS heading,
    if(failed, concat(heading, ' at src/file-', toString(chance % 900), '.ts'), ''), if(failed, '{"path":"src/a.ts"}', '')
  FROM (${CALLS})`;

const TOKENS = "8000 + 1500 * step AS input, if(step = 0 OR chance % 50 = 0, 0, input - 1500) AS cached";
const REPORTING = `FROM (${CALLS}) WHERE intDiv(ofSession, 1000) % ${MODEL_CALL_SHARE} = 0`;

const MODEL_CALLS = `
  INSERT INTO model_calls (${COMMON}, durationMs, inputTokens, cachedInputTokens, outputTokens, costUsd, body)
  WITH ${TOKENS}
  SELECT ${COMMON}, 2500, input, cached, chance % 600, input / 1e6,
    concat('{"context":{"system":20000,"toolDefinitions":9000,"user":400,"toolResults":{"', tool, '":', toString(6000 * step),
      '}},"toolsOffered":{"tool-0":4000,"tool-1":3000,"tool-24":2000},"toolsCalled":["', tool, '"]}')
  ${REPORTING}`;

const CHECKS = `
  INSERT INTO model_call_checks (${COMMON}, api, reasoning, lossKinds, lossStepIds, lossSteps, inputTokens, cachedInputTokens, previousId, cacheCause, lostTokens)
  WITH ${TOKENS}, step > 0 AND chance % 500 = 1 AS lost, step > 0 AND cached = 0 AS missed
  SELECT ${COMMON}, 'openai-responses', multiIf(step = 0, 'none', lost, 'lost', 'preserved'),
    if(lost, ['dropped'], []), if(lost, ['call-0'], []), if(lost, [1], []), input, cached,
    if(step = 0, '', concat('call-', toString(step - 1))), if(missed, 'system_changed', ''), if(missed, input - 1500, 0)
  ${REPORTING}`;

/** Stores and rolls up the days that the store still lacks. */
export async function storeMonth({ db, rollups }, calls) {
  const count = Math.ceil(calls / DAYS / CALLS_PER_SESSION) * CALLS_PER_SESSION;
  const [[stored]] = await db.tuples("SELECT count() FROM tool_calls");
  const pace = { start: END - DAYS * DAY_MS, sessionGapMs: (DAY_MS * CALLS_PER_SESSION) / count, count };
  for (let day = Math.floor(stored / count); day < DAYS; day++) {
    for (const sql of [MODEL_CALLS, CHECKS, TOOL_CALLS]) await db.command(sql, { ...pace, first: day * count });
    await rollups.refresh();
    if (process.stderr.isTTY) process.stderr.write(`\rStored day ${day + 1} of ${DAYS}${day + 1 === DAYS ? "\n" : ""}`);
  }
  await rollups.refresh();
  await settle(db);
}

/** The store merges each day into one part an hour after its last write. This spares waiting for that hour. */
async function settle(db) {
  const days = await db.tuples(
    `SELECT table, partition_id FROM system.parts
    WHERE active AND database = currentDatabase() AND table IN ('tool_calls', 'model_calls', 'model_call_checks')
      AND partition < {today:String}
    GROUP BY ALL HAVING count() > 1`,
    { today: iso(END).slice(0, 10) },
  );
  for (const [table, day] of days) await db.command(`OPTIMIZE TABLE ${table} PARTITION ID '${day}' FINAL`);
}
