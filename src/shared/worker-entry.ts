import { pathToFileURL } from "node:url";
import { packagePath } from "./package-files.ts";

/** How a thread starts the module `name`, which lies beside the one at `callerUrl`. From source it needs a loader. */
export function workerEntry(callerUrl: string, name: string): { filename: string; execArgv?: string[] } {
  if (!callerUrl.endsWith(".ts")) return { filename: new URL(`${name}.js`, callerUrl).href };
  const loader = pathToFileURL(packagePath("scripts", "typescript-in-workers.mjs")).href;
  return { filename: new URL(`${name}.ts`, callerUrl).href, execArgv: ["--import", loader] };
}
