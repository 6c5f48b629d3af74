// A month of traffic, written by ClickHouse itself: sending 20 million events through intake would measure intake.
import { pricingOf } from "../../dist/insights/spend/prices.js";
import { releaseJobs } from "../../dist/releases/jobs.js";
import { evaluatorJobs } from "../../dist/service/jobs.js";
import { DAY_MS, HOUR_MS, iso } from "../../dist/shared/time.js";

export const DAYS = 30;
export const END = Date.parse("2026-03-31T14:37:00Z");
/** From this time on, the newest release has a bug in one tool. */
export const BUG = { since: END - 3 * HOUR_MS, tool: "tool-1", version: "1.10" };

const START = END - DAYS * DAY_MS;
const CALLS_PER_SESSION = 20;
/** One session in this many also reports its model calls, its user's messages and its changes of code. */
const REPORTING_SHARE = 10;
/** Four with a list price, and two without. */
const MODELS = "['claude-sonnet-4-5', 'gpt-5.4', 'gemini-2.5-pro', 'claude-haiku-4-5', 'model-4', 'model-5']";

const sessionName = (session) => `concat('session-', hex(cityHash64(${session})))`;

/**
 * 25 tools and 6 models, both skewed, with a release every three days that takes a day to roll out. Five of the tools
 * are two MCP servers'. One session in 25 is a subagent of the one before it, and shares its user and its variant.
 */
const CALLS = `
  WITH intDiv(number, ${CALLS_PER_SESSION}) AS session, number % ${CALLS_PER_SESSION} AS step,
    session % 25 = 24 AS isSubagent, cityHash64(session - isSubagent) AS ofSession,
    cityHash64(number, 1) / pow(2, 64) AS draw, cityHash64(number, 2) AS chance,
    toInt64(${START} + session * {sessionGapMs:Float64} + step * 15000) AS at,
    toUInt8(25 * pow(draw, 3)) AS toolNumber, session % 2000 = 7 AND step >= 10 AS isStuck
  SELECT fromUnixTimestamp64Milli(at) AS time, ${sessionName("session")} AS sessionId,
    concat('call-', toString(step)) AS id, if(isSubagent, ${sessionName("toUInt64(session - 1)")}, '') AS parentSessionId,
    hex(cityHash64(ofSession % 5000)) AS userHash, 'default' AS service, 'default' AS environment,
    ${MODELS}[1 + toUInt8(6 * pow(ofSession % 1000 / 1000, 2))] AS model,
    concat('1.', toString(intDiv(at - step * 15000 - ${START} + intDiv(ofSession, 7) % ${DAY_MS}, ${3 * DAY_MS}))) AS harnessVersion,
    if(at > ${END - 3 * DAY_MS}, map('short-prompt', if(ofSession % 2 = 0, 'on', 'control')), map()) AS experiments,
    map('os', ['linux', 'macos', 'windows'][1 + intDiv(ofSession, 11) % 3], 'region', ['eu', 'us'][1 + intDiv(ofSession, 13) % 2]) AS labels,
    200 AS certainty, time AS receivedAt,
    multiIf(isStuck, 'tool-2', toolNumber < 20, concat('tool-', toString(toolNumber)),
      concat('mcp__', ['github', 'linear'][1 + toolNumber % 2], '__tool-', toString(toolNumber))) AS tool,
    step, ofSession, chance, isStuck
  FROM numbers({first:UInt64}, {count:UInt64})
  WHERE at < ${END}`;

const COMMON = `time, sessionId, id, parentSessionId, userHash, service, environment, model, harnessVersion, experiments,
  labels, certainty, receivedAt`;

/** One call in twenty fails, in one of 20 groups for each tool. One of the groups is hidden. */
const TOOL_CALLS = `
  INSERT INTO tool_calls (${COMMON}, tool, durationMs, resultSize, argumentShape, traits, errorClass, hidden, fingerprint,
    groupId, title, errorMessage, arguments)
  WITH tool = '${BUG.tool}' AND harnessVersion = '${BUG.version}' AND toUnixTimestamp64Milli(time) > ${BUG.since}
      AND chance % 4 = 1 AS isBug,
    chance % 20 = 0 OR isBug OR isStuck AS failed,
    multiIf(isBug, 20, isStuck, 1, toUInt8(20 * pow(intDiv(chance, 20) % 1000 / 1000, 2))) AS kind
  SELECT ${COMMON}, tool, exp(2 + (chance % 997) / 200), chance % 9000, '{"path":"string(24)"}',
    multiIf(tool = 'tool-3', ['edit', 'format:replace'], tool = 'tool-4', ['shell'], []),
    multiIf(NOT failed, '', kind >= 19, 'Unknown',
      ['InvalidArguments', 'UnexpectedEnvironment', 'Timeout', 'ProviderError', 'UserAborted'][1 + kind % 5]),
    failed AND kind = 6, if(failed, lower(hex(cityHash64(tool, kind))), '') AS print, print,
    if(failed, concat('Error ', toString(kind), ' of ', tool), '') AS heading,
    if(failed, concat(heading, ' at src/file-', toString(chance % 900), '.ts'), ''), if(failed, '{"path":"src/a.ts"}', '')
  FROM (${CALLS})`;

const TOKENS = "8000 + 1500 * step AS input, if(step = 0 OR chance % 50 = 0, 0, input - 1500) AS cached";
const REPORTING = `FROM (${CALLS}) WHERE intDiv(ofSession, 1000) % ${REPORTING_SHARE} = 0`;

/** One of the two models without a list price reports its own cost. */
const MODEL_CALLS = `
  INSERT INTO model_calls (${COMMON}, durationMs, inputTokens, cachedInputTokens, outputTokens, costUsd, body)
  WITH ${TOKENS}
  SELECT ${COMMON}, 2500, input, cached, chance % 600, if(model = 'model-4', input / 1e6, NULL),
    concat('{"context":{"system":20000,"toolDefinitions":9000,"user":400,"toolResults":{"', tool, '":', toString(6000 * step),
      '}},"toolsOffered":{"tool-0":4000,"tool-1":3000,"tool-19":2000},"toolsCalled":["', tool, '"]}')
  ${REPORTING}`;

const CHECKS = `
  INSERT INTO model_call_checks (${COMMON}, api, reasoning, lossKinds, lossStepIds, lossSteps, inputTokens, cachedInputTokens, previousId, cacheCause, lostTokens)
  WITH ${TOKENS}, step > 0 AND chance % 500 = 1 AS lost, step > 0 AND cached = 0 AS missed
  SELECT ${COMMON}, 'openai-responses', multiIf(step = 0, 'none', lost, 'lost', 'preserved'),
    if(lost, ['dropped'], []), if(lost, ['call-0'], []), if(lost, [1], []), input, cached,
    if(step = 0, '', concat('call-', toString(step - 1))), if(missed, 'system_changed', ''), if(missed, input - 1500, 0)
  ${REPORTING}`;

/** A message opens the session. One session in four of these makes a change of code, which is checked. */
const OTHER_EVENTS = `
  INSERT INTO other_events (${COMMON}, type, body)
  SELECT ${COMMON}, multiIf(step = 0, 'user_message', step = 18, 'code_change', 'code_check'),
    multiIf(step = 0, concat('{"size":80,"score":', toString(chance % 5 / 4), '}'),
      step = 18, '{"repository":"agent","saltId":"s","files":[]}',
      concat('{"changeId":"call-18","afterSeconds":86400,"lines":40,"kept":', toString(20 + chance % 21), '}'))
  ${REPORTING} AND (step = 0 OR (step >= 18 AND intDiv(ofSession, 17) % 4 = 0))`;

const DEPLOYS_AND_EVALS = `
  INSERT INTO other_events (time, sessionId, id, service, environment, model, harnessVersion, experiments, receivedAt, type, body)
  SELECT fromUnixTimestamp64Milli(toInt64(${START + 2 * DAY_MS} + number * ${3 * DAY_MS})) AS at, 'deploys', toString(number),
    'default', 'default', 'unknown', concat('1.', toString(number + 1)), map(), at, 'deploy', '{}'
  FROM numbers(10)
  UNION ALL
  SELECT fromUnixTimestamp64Milli(toInt64(${END - 4 * DAY_MS} + number * 1000)) AS at, 'evals', toString(number),
    'default', 'evals', 'gpt-5.4', '1.9', map('short-prompt', ['control', 'on'][1 + number % 2]), at, 'eval_result',
    concat('{"suite":"repairs","task":"task-', toString(intDiv(number, 6)), '","score":', toString(cityHash64(number) % 4 > 0), '}')
  FROM numbers(1200)`;

/** Stores the days that the store still lacks, and leaves it as a service that had run all month would. */
export async function storeMonth(runtime, calls) {
  const { db, rollups } = runtime.store;
  const count = Math.ceil(calls / DAYS / CALLS_PER_SESSION) * CALLS_PER_SESSION;
  const [[stored]] = await db.tuples("SELECT count() FROM tool_calls");
  const pace = { sessionGapMs: (DAY_MS * CALLS_PER_SESSION) / count, count };
  if (stored === 0) await db.command(DEPLOYS_AND_EVALS);
  for (let done = Math.round(stored / count); done < DAYS; done++) {
    for (const sql of [MODEL_CALLS, CHECKS, OTHER_EVENTS, TOOL_CALLS])
      await db.command(sql, { ...pace, first: (DAYS - 1 - done) * count });
    await rollups.refresh();
    // The last day goes in first, so that the bug gets its alert and its repair without a month being evaluated.
    if (done === 0) for (const job of evaluatorJobs(runtime)) if (RAISING.includes(job.name)) await job.run(END);
    if (process.stderr.isTTY)
      process.stderr.write(`\rStored day ${done + 1} of ${DAYS}${done + 1 === DAYS ? "\n" : ""}`);
  }
  await rollups.hourly.catchUp(pricingOf(runtime));
  // The hour under way is never counted.
  await rollups.hourly.forget([END]);
  const [verdicts] = releaseJobs(runtime);
  for (let day = 0; day < DAYS; day++) await verdicts.run(END);
  await mergeParts(db);
}

const RAISING = ["alerts", "repairs"];

/**
 * The store merges a day into one part an hour after its last write, and all but the last minutes of the rollups into a
 * few parts that do not overlap. This spares waiting for that. The present day stays in the parts that it has.
 */
async function mergeParts(db) {
  const partitions = await db.tuples(
    `SELECT table, partition_id FROM system.parts
    WHERE active AND database = currentDatabase() AND partition != {today:String}
    GROUP BY ALL HAVING count() > 1`,
    { today: iso(END).slice(0, 10) },
  );
  for (const [table, id] of partitions) await db.command(`OPTIMIZE TABLE ${table} PARTITION ID '${id}' FINAL`);
}
