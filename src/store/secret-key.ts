import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { put, type Records } from "./records.ts";

const keySchema = z.object({ id: z.string(), key: z.string(), madeAt: z.number() });
const HASH_KEY: RecordKind<z.infer<typeof keySchema>> = {
  name: "hash_key",
  schema: keySchema,
  id: ({ id }) => id,
  time: ({ madeAt }) => madeAt,
};

/** The key that user ids are hashed with, made when a store is first opened. If two processes race, the older wins. */
export async function storedHashKey(records: Records): Promise<string> {
  const oldest = (await records.list(HASH_KEY)).at(-1);
  if (oldest) return oldest.key;
  const [id, key] = [randomBytes(8).toString("hex"), randomBytes(32).toString("hex")];
  await records.save(put(HASH_KEY, { id, key, madeAt: Date.now() }));
  return storedHashKey(records);
}
