import { test } from "node:test";
import { errorIn } from "./error-in.mjs";
import { isToolProcess, reproduce } from "./run-call.mjs";

export function registerTests(calls, settings) {
  if (isToolProcess) return;
  const { TOOLS_MODULE: module, TOOLS_MCP: mcp, ALLOW_SHELL } = process.env;
  const given = module || mcp ? { module, mcp, root: process.cwd() } : {};
  const options = { ...settings, ...given, allowShell: ALLOW_SHELL === "1", errorIn };
  const plain = (text) => text.replace(/[\p{Cc}\p{Cf}]+/gu, " ");
  for (const [index, call] of calls.entries()) {
    test(`captured call ${index + 1} no longer fails`, async () => {
      if (!options.module && !options.mcp) throw new Error("Cannot tell. Name the tools in `settings`, at the top.");
      const files = Object.keys(call.toolState?.files ?? {});
      console.log(plain(JSON.stringify({ tool: call.tool, arguments: call.arguments, files })));
      const { verdict, reason } = await reproduce(call, options);
      if (verdict === "green") return;
      const hint =
        call.isShellLike && !options.allowShell ? " Read its arguments, and set ALLOW_SHELL=1 to run it." : "";
      throw new Error(
        `${verdict === "red" ? "The fault shows" : "Cannot tell"}. ${plain(reason).slice(0, 1000)}${hint}`,
      );
    });
  }
}
