import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { causeOf, UserError } from "./errors.ts";

export function readCaFile(folder: string, file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(resolve(folder, file));
  } catch (error) {
    throw new UserError(`Cannot read the certificate ${file}: ${causeOf(error)}`);
  }
}
