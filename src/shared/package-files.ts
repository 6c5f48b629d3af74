import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A path inside the installed package, such as its `rules` folder, wherever the process was started. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, "..", "..", ...parts);
}

export const VERSION: string = JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
