import { z } from "zod";
import { repairStateSchema } from "../../model/repair.ts";

export type Query = Record<string, string | number | undefined>;

/** A tool is a GET of the API, so it can read nothing that a read token cannot, and change nothing. */
export interface Tool {
  name: string;
  description: string;
  /** `{id}` stands for the input of that name. The other inputs are the query. */
  path: string;
  input: Record<string, z.ZodType<Query[string]>>;
  /** The field of the answer to give as it is, in place of the whole as JSON. */
  textField?: string;
}

const text = (description: string) => z.string().optional().describe(description);

/** An answer goes into a model's context, so pages are small. */
const page = (rows: number) => ({
  limit: z.int().min(1).max(200).default(rows),
  offset: z.int().min(0).optional().describe("The `nextOffset` of the page before"),
});

const scope = {
  service: text("The harness, when several report here"),
  environment: text("Such as production"),
  tool: text("The tool's exact name"),
};

const filter = {
  from: text("ISO time, such as 2026-03-02T10:00:00Z; a day ago when absent"),
  to: text("ISO time, not included"),
  ...scope,
  model: text("The model's exact name"),
  harnessVersion: text("Only calls of this version of the harness"),
};

const errorClass = text("Unknown for bugs in the harness, or an expected class such as Timeout");

export const TOOLS: readonly Tool[] = [
  {
    name: "list_repairs",
    description: "Repair tasks, the open and most harmful first, with their issue, agent and verification.",
    path: "repairs",
    input: { state: repairStateSchema.optional(), ...scope, ...page(10) },
  },
  {
    name: "get_brief",
    description:
      "What it takes to reproduce a fault: the stack, failing calls with their arguments, how they differ from calls that succeed, the suspect, and what fixed will mean. Start here.",
    path: "repairs/{id}/brief",
    input: { id: z.string().min(1).describe("The id of a repair, an error group or an alert") },
    textField: "markdown",
  },
  {
    name: "list_groups",
    description:
      "Error groups, the largest first. A group is the failures of one tool with one cause. `hiddenCount` of them were reported as ok.",
    path: "groups",
    input: { search: text("Text in the title or the tool's name"), errorClass, ...filter, ...page(20) },
  },
  {
    name: "search_failures",
    description:
      "Failed calls with their arguments, message and stack, the newest first. One with `hidden` was reported as ok, and returned the error as its result.",
    path: "failures",
    input: {
      search: text("Text in the error message"),
      groupId: text("Only this error group"),
      errorClass,
      ...filter,
      ...page(5),
    },
  },
  {
    name: "get_session_timeline",
    description: "A session's tool calls in order. Those that succeeded have only the shape of their arguments.",
    path: "sessions/{id}/calls",
    input: { id: z.string().min(1).describe("A call's sessionId"), ...page(50) },
  },
  {
    name: "get_tool_health",
    description:
      "Calls, failures by class, hidden failures (errors returned as a success), nines and latency for each tool and model. Compare versions with harnessVersion.",
    path: "tools",
    input: { ...filter, ...page(20) },
  },
];
