// One faulty tool and one mended one for each framework. TOOLNINES_STATE names the framework, so that only it is loaded.
import { z } from "zod";
import { Toolnines } from "../../dist/sdk/index.js";

const schema = z.object({ edits: z.array(z.unknown()) });
const description = "Edits a file";

async function edit({ edits }) {
  await Promise.reject(new Error("No backup was made")).catch(() => undefined);
  if (!isMended) throw new RangeError("The edit has no hunks to apply");
  return `${edits.length} hunks`;
}

const FRAMEWORKS = {
  async langchain() {
    const { tool } = await import("@langchain/core/tools");
    const tools = [tool(edit, { name: "edit_file", description, schema })];
    return { tools, getTools: () => tools };
  },
  async openai() {
    const { tool } = await import("@openai/agents-core");
    const errorFunction = () => "Try something else.";
    return [tool({ name: "edit_file", description, parameters: schema, execute: edit, errorFunction })];
  },
  async mastra() {
    const { createTool } = await import("mastra-core/tools");
    return { edit_file: createTool({ id: "edit", description, inputSchema: schema, execute: edit }) };
  },
};

const { framework, isMended, isWrapped } = JSON.parse(process.env.TOOLNINES_STATE);
const bare = await FRAMEWORKS[framework]();
export const tools = isWrapped ? new Toolnines().wrapTools(bare) : bare;
