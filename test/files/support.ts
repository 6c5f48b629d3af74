import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { FileBatch } from "../../src/intake/files/collector.ts";
import { readFiles } from "../../src/intake/files/read-files.ts";

export const NOW = Date.parse("2026-03-03T00:00:00Z");

export const at = (seconds: number) => new Date(Date.parse("2026-03-02T10:00:00Z") + seconds * 1000).toISOString();
export const lines = (records: readonly unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** A folder with these files in it, which is deleted when the test ends. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function gather(source: AsyncIterable<FileBatch> | Iterable<FileBatch>) {
  const batches: FileBatch[] = [];
  for await (const batch of source) batches.push(batch);
  const events = batches.flatMap((batch) => batch.events);
  const problems = (kind: "rejected" | "warnings") =>
    batches
      .flatMap((batch) => batch[kind])
      .map(({ file, line, reason }) => `${basename(file)}:${line ?? ""}: ${reason}`);
  return {
    events,
    calls: events.filter((event) => event.type === "tool_call"),
    modelCalls: events.filter((event) => event.type === "model_call"),
    messages: events.filter((event) => event.type === "user_message"),
    duplicates: batches.reduce((sum, batch) => sum + batch.duplicates, 0),
    rejected: problems("rejected"),
    warnings: problems("warnings"),
  };
}

export const readFolder = (files: Parameters<typeof folderWith>[0], options = {}) =>
  gather(readFiles([folderWith(files)], { now: NOW, ...options }));

export const readOne = (content: string | Uint8Array, { name = "file", ...options }: Record<string, unknown> = {}) =>
  gather(readFiles([join(folderWith({ [`${name}`]: content }), `${name}`)], { now: NOW, ...options }));

const uuid = (seconds: number) => `00000000-0000-4000-8000-${`${seconds}`.padStart(12, "0")}`;
const common = (seconds: number) => ({
  uuid: uuid(seconds),
  timestamp: at(seconds),
  sessionId: "main",
  version: "2.1.0",
  cwd: "/home/dev/shop",
});

/** Records as Claude Code writes them. Each is told from the others by its second. */
export const claude = {
  user: (seconds: number, content: unknown, more = {}) => ({
    type: "user",
    ...common(seconds),
    message: { role: "user", content },
    ...more,
  }),
  assistant: (seconds: number, block: unknown, message = {}, more = {}) => ({
    type: "assistant",
    ...common(seconds),
    message: { id: `msg_${uuid(seconds)}`, role: "assistant", model: "opus", content: [block], ...message },
    ...more,
  }),
  use: (id: string, name: string, input = {}) => ({
    type: "tool_use",
    id: `toolu_${id.padStart(20, "0")}`,
    name,
    input,
  }),
  result: (id: string, content: unknown, failed = false) => [
    { type: "tool_result", tool_use_id: `toolu_${id.padStart(20, "0")}`, content, ...(failed && { is_error: true }) },
  ],
};
