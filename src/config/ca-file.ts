import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { causeOf, UserError } from "../shared/errors.ts";
import type { Config } from "./config.ts";

export function readCaFile({ folder }: Config, file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(resolve(folder, file));
  } catch (error) {
    throw new UserError(`Cannot read the certificate ${file}: ${causeOf(error)}`);
  }
}
