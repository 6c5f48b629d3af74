import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "../support/runtime.ts";

const PAGE = readFileSync(join(import.meta.dirname, "../../docs/python.md"), "utf8");

/** Runs Python where the files that the docs show, each named on its first line, can be imported. */
export function runPython(python, args, env) {
  const folder = scratchFolder();
  for (const [, code, name] of PAGE.matchAll(/```python\n(# (\w+\.py)\n.*?)```/gs))
    writeFileSync(join(folder, name), code);
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: process.env.HOME, PYTHONPATH: folder, ...env } };
  return promisify(execFile)(python, args, options).then(
    (output) => ({ code: 0, ...output }),
    ({ code, stdout, stderr }) => ({ code, stdout, stderr }),
  );
}
