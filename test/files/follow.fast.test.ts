import { appendFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Follower } from "../../src/intake/files/follow-files.ts";
import { claude, folderWith, gather, lines, readOne } from "./support.ts";

const { user, assistant, use, result } = claude;
const call = (id: string) => ({ id, tool: "grep", status: "ok" });

function follow(files: Record<string, string>) {
  const folder = folderWith(files);
  const follower = new Follower([folder], {});
  const poll = (laterMs = 0) => gather(follower.poll(Date.now() + laterMs));
  const newIds = async () => (await poll()).events.map(({ id }) => id);
  return { follower, poll, newIds, path: (name: string) => join(folder, name) };
}

test("a transcript that grows a few bytes at a time gives what it gives when read whole", async () => {
  const records = [user(0, "Héllo 😀"), assistant(1, use("1", "Bash")), user(2, result("1", "naïve", true))];
  const bytes = Buffer.from(lines(records));
  const { follower, poll, path } = follow({});
  const events = [];
  for (let start = 0; start < bytes.length; start += 7) {
    appendFileSync(path("a.jsonl"), bytes.subarray(start, start + 7));
    const batch = await poll();
    expect([...batch.rejected, ...batch.warnings]).toEqual([]);
    events.push(...batch.events);
  }
  events.push(...(await gather(follower.stop())).events);
  expect(events).toEqual((await readOne(bytes)).events);
});

test("the last response is passed on once its file has been quiet for a minute", async () => {
  const { poll } = follow({ "a.jsonl": lines([assistant(1, { type: "text", text: "Done" })]) });
  expect((await poll()).modelCalls).toHaveLength(0);
  expect((await poll(65_000)).modelCalls).toHaveLength(1);
});

test("a file that is rotated, emptied or deleted loses nothing and repeats nothing", async () => {
  const { newIds, path } = follow({ "a.jsonl": lines([call("1")]) });
  expect(await newIds()).toEqual(["1"]);
  appendFileSync(path("a.jsonl"), lines([call("2")]));
  renameSync(path("a.jsonl"), path("a-old.jsonl"));
  writeFileSync(path("a.jsonl"), lines([call("3"), call("4")]));
  expect(await newIds()).toEqual(["2", "3", "4"]);
  rmSync(path("a-old.jsonl"));
  writeFileSync(path("a.jsonl"), lines([call("5")]));
  expect(await newIds()).toEqual(["5"]);
  expect(await newIds()).toEqual([]);
});

test("a document that is written anew is read when it has stood still", async () => {
  const { newIds, path } = follow({ "a.json": JSON.stringify([call("1")]) });
  expect(await newIds()).toEqual(["1"]);
  writeFileSync(path("a.json"), JSON.stringify([call("0"), call("1"), call("2")]));
  expect(await newIds()).toEqual([]);
  expect(await newIds()).toEqual(["0", "2"]);
});
