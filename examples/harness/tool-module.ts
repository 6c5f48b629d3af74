import { BUGS, toolsFor } from "./agent.ts";

const bug = BUGS.find((name) => name === process.env.BUG);
if (process.env.BUG && !bug) throw new Error(`BUG must be one of ${BUGS.join(", ")}`);

/** For `toolnines reproduce --module`, which loads this in its scratch folder. Each model has an edit tool of its own. */
export const tools = ["gpt", "claude"].flatMap((model) => toolsFor({ model, workspace: process.cwd(), bug }));
