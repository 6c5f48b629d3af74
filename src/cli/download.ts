import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { messageOf, UserError } from "../shared/errors.ts";

/** The file appears whole or not at all, so a failed run never replaces an earlier good one. */
export async function download<Result>(
  response: Response,
  file: string,
  check: (partial: string) => Promise<Result>,
): Promise<Result> {
  const partial = `${file}.partial`;
  try {
    await pipeline(response.body ?? [], createWriteStream(partial, { mode: 0o600, flush: true }));
    const result = await check(partial);
    await rename(partial, file);
    return result;
  } catch (error) {
    await rm(partial, { force: true });
    throw new UserError(`${file} was not written: ${messageOf(error)}`);
  }
}
