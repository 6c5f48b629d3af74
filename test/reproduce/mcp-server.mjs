import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const [version] = process.argv.slice(2);
const text = (text) => ({ content: [{ type: "text", text }] });

function edit({ path, edits }) {
  const isWindows = readFileSync(path, "utf8").includes("\r\n");
  return text(`${isWindows && version !== "fixed" ? edits[0].hunks.length : 0} hunks`);
}

const server = new McpServer({ name: "files", version: "1" });
server.registerTool("edit_file", { inputSchema: { path: z.string(), edits: z.array(z.any()) } }, (input) => {
  try {
    return edit(input);
  } catch (error) {
    if (version !== "swallowed") throw error;
    return text(`Error: ${error.message}`);
  }
});
console.log("A line that is no message");
await server.connect(new StdioServerTransport());
