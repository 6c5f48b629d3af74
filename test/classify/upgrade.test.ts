import { expect, test } from "vitest";
import { ownGroupId } from "../../src/classify/group-links.ts";
import { readCodexOutput } from "../../src/intake/files/formats/codex-output.ts";
import { splitError } from "../../src/intake/otlp/dialects/langchain.ts";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { ALL_TIME, HOUR_MS } from "../../src/shared/time.ts";
import { listGroups } from "../../src/store/groups.ts";
import { MARKS, MERGES, REPAIR_STATES } from "../../src/store/groups-state.ts";
import { put } from "../../src/store/records.ts";
import { withCells } from "../intake/support.ts";
import { START, testRuntime } from "../support/runtime.ts";

const exited = (program) => `Command '['${program}', '-a']' returned non-zero exit status 1.`;
const detached = (suffix) => `volume for runner-${suffix} was never attached`;
const failure = (message) => ({ tool: "job", status: "error", error: { message } });
const idOf = ([, fingerprint]) => ownGroupId({ service: "default", environment: "default" }, fingerprint);

/** Messages with the fingerprints and titles that release 0.1.0 gave them. */
const RELEASED = {
  rsync: [exited("rsync"), "v1-7705bb38f8a4b6de", "Command exited with code 1"],
  git: [exited("git"), "v1-7705bb38f8a4b6de", "Command exited with code 1"],
  pod: [detached("b7x2m"), "v1-21bd59861509fedc", "volume for <id> was never attached"],
  podWithIssue: [detached("fjzkq"), "v1-f313179b58551933", detached("fjzkq")],
  wrapped: ["Error running tool: {'tool_name': 'job', 'error': 'division by zero'}", "v1-925e2dbb0c654c79", "<value>"],
  untouched: ["shard 3 is cold", "v1-1bc3ecf4508637bf", "shard <n> is cold"],
};

test("after an upgrade, errors that were going on stay in groups that exist, whether these would split or merge", async () => {
  const old = await testRuntime();
  const stored = [...Object.values(RELEASED), RELEASED.pod];
  const events = stored.map(([message]) => parseEvent(failure(message), START).event);
  const cells = stored.map((released) => ({ fingerprint: released[1], title: released[2], groupId: idOf(released) }));
  await old.intake.write(withCells(old.intake.encode(events).blocks, (_, place) => cells[place]));
  await old.store.records.saveAll([
    put(MARKS, { name: "linkedVersion", value: 1 }),
    put(REPAIR_STATES, { id: idOf(RELEASED.podWithIssue), state: "open" }),
  ]);
  await old.close();

  const { send, store } = await testRuntime({ folder: old.folder, now: START + HOUR_MS });
  await send([...Object.values(RELEASED).map(([message]) => message), detached("wwtvd"), exited("make")].map(failure));
  const groups = await listGroups(store.db, ALL_TIME);
  expect(Object.fromEntries(groups.map(({ id, count, title }) => [id, [count, title]]))).toEqual({
    [idOf(RELEASED.git)]: [4, "Command exited with code 1"],
    [idOf(RELEASED.pod)]: [2, "volume for <id> was never attached"],
    [idOf(RELEASED.podWithIssue)]: [4, "volume for <id> was never attached"],
    [idOf(RELEASED.wrapped)]: [2, "division by zero"],
    [idOf(RELEASED.untouched)]: [2, "shard <n> is cold"],
    [groups.find(({ title }) => title.startsWith("make"))?.id]: [1, "make exited with code 1"],
  });
  expect(await store.records.list(MERGES)).toMatchObject([
    { groupId: idOf(RELEASED.pod), intoId: idOf(RELEASED.podWithIssue) },
  ]);
});

const JS_STACK = "TypeError: rows is not iterable\n    at mergeRows (/app/merge.js:4:9)";
const PYTHON_STACK = `Traceback (most recent call last):\n  File "/app/sum.py", line 3, in add_up\nKeyError: 'total'`;
const EXPORTER_STACK =
  'Traceback (most recent call last):\n  File "/site-packages/langsmith/otel.py", line 9, in export';
const SCRIPT = "Script failed\nWall time 0.2 seconds\nOutput:\nstep 1\nScript error:\nrows is not defined";

test("an error that a reader now takes apart stays in the group of the text that it used to store", async () => {
  const joined = `rows is not iterable\n\n${JS_STACK}`;
  const python = `KeyError('total')${PYTHON_STACK}`;
  const errors = [
    [{ message: joined }, splitError(joined)],
    [{ message: python, type: "Exception", stack: EXPORTER_STACK }, splitError(python)],
    [{ message: SCRIPT }, { message: readCodexOutput(SCRIPT).failure }],
  ];
  const call = (error) => ({ tool: "job", status: "error", error });
  const old = await testRuntime();
  const { blocks } = old.intake.encode(errors.map(([stored]) => parseEvent(call(stored), START).event));
  await old.intake.write(withCells(blocks, (_, place) => ({ fingerprint: `v1-old${place}`, groupId: `old${place}` })));
  await old.store.records.save(put(MARKS, { name: "linkedVersion", value: 1 }));
  await old.close();

  const { send, store } = await testRuntime({ folder: old.folder, now: START + HOUR_MS });
  await send(errors.map(([, read]) => call(read)));
  const groups = await listGroups(store.db, ALL_TIME);
  expect(Object.fromEntries(groups.map(({ id, count }) => [id, count]))).toEqual({ old0: 2, old1: 2, old2: 2 });
});
