import { z } from "zod";
import { dimensionSchema, splitSchema } from "../../model/dimension.ts";
import { repairStateSchema } from "../../model/repair.ts";
import type { Params } from "../../shared/query-string.ts";
import { type Answer, comparisonIn, shortAlerts, shortSeries } from "./answers.ts";

export type Query = Params;

/** A tool is a GET of the API, so it can read nothing that a read token cannot, and change nothing. */
export interface Tool {
  name: string;
  description: string;
  /** `{id}` stands for the input of that name. The other inputs are the query. */
  path: string;
  input: Record<string, z.ZodType<Query[string]>>;
  /** The field of the answer to give as it is, in place of the whole as JSON. */
  textField?: string;
  /** The part of the answer that is worth its place in a model's context. */
  select?(answer: Answer, query: Query): Answer;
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

const range = {
  from: text("ISO time, such as 2026-03-02T10:00:00Z; a day ago when absent"),
  to: text("ISO time, not included"),
};

const filter = {
  ...range,
  ...scope,
  model: text("The model's exact name"),
  harnessVersion: text("Only calls of this version of the harness"),
  mcpServer: text("Only the tools of this MCP server"),
  label: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("Only calls with these labels, each as NAME=VALUE. list_labels gives those in use."),
};

const errorClass = text("Unknown for bugs in the harness, or an expected class such as Timeout");

const problemId = z.string().min(1).describe("The id of a repair, an error group or an alert");

export const TOOLS: readonly Tool[] = [
  {
    name: "list_alerts",
    description: "Alerts that were open at some time in the range: those still open first, then the newest.",
    path: "alerts",
    input: {
      state: z.enum(["open", "resolved"]).optional(),
      kind: text("Such as unknown_error_rate, error_rate_anomaly or release_regression"),
      ...range,
      ...scope,
      model: filter.model,
      ...page(10),
    },
    select: shortAlerts,
  },
  {
    name: "get_alert",
    description:
      "One alert: its evidence, suspects, deploy, error groups and timeline, and the others of its incident.",
    path: "alerts/{id}",
    input: { id: z.string().min(1).describe("The alert's id") },
    select: shortAlerts,
  },
  {
    name: "list_deploys",
    description: "Deploy events, the newest first. A deploy near a fault is no proof that it caused it.",
    path: "deploys",
    input: { ...range, service: scope.service, environment: scope.environment, ...page(20) },
  },
  {
    name: "get_series",
    description:
      "Calls and failures over time, to see when a fault began and whether it goes on. A step without calls is left out.",
    path: "series",
    input: {
      ...filter,
      groupId: text("Count this error group's failures alone"),
      by: splitSchema.optional().describe("One series for each of these, the busiest first"),
      stepMinutes: z.int().min(1).default(60).describe("Narrow the range before you shorten the step"),
      ...page(5),
    },
    select: shortSeries,
  },
  {
    name: "list_repairs",
    description: "Repair tasks, the open and most harmful first, with their issue, agent and verification.",
    path: "repairs",
    input: { state: repairStateSchema.optional(), ...scope, ...page(10) },
  },
  {
    name: "get_brief",
    description:
      "What it takes to reproduce a fault: the stack, failing calls with their arguments, how they differ from calls that succeed, the suspect, what fixed will mean, and a test. Start here when you have an id.",
    path: "repairs/{id}/brief",
    input: { id: problemId },
    textField: "markdown",
  },
  {
    name: "compare_calls",
    description:
      "How a fault's failing calls differ from those that succeeded beside them, by argument shape, model, version, label and experiment, with the counts.",
    path: "repairs/{id}/brief",
    input: { id: problemId },
    select: comparisonIn,
  },
  {
    name: "get_reproduction",
    description:
      "A test of a fault's captured calls that needs Node alone, and the command that writes it. It runs nothing: run it yourself, and see it red before the fix.",
    path: "repairs/{id}/reproduction",
    input: { id: problemId },
    textField: "markdown",
  },
  {
    name: "list_groups",
    description:
      "Error groups, the largest first. A group is the failures of one tool with one cause. `hiddenCount` of them were reported as ok.",
    path: "groups",
    input: {
      search: text("An error's own text, or words of a title or a tool's name"),
      errorClass,
      ...filter,
      ...page(20),
    },
  },
  {
    name: "get_group",
    description:
      "One error group: its models, versions and samples, what the agent did next with the calls, time and tokens that took, and for InvalidArguments the fields and models at fault.",
    path: "groups/{id}",
    input: {
      id: z.string().min(1).describe("The group's id"),
      from: text("ISO time; its whole life when absent"),
      to: filter.to,
    },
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
    description:
      "A session's tool calls in order, with its subagents'. Those that succeeded have only the shape of their arguments.",
    path: "sessions/{id}/calls",
    input: {
      id: z.string().min(1).describe("A call's sessionId"),
      call: text("In place of offset: the page that holds the call with this id"),
      failed: z.boolean().optional().describe("Only the calls that failed"),
      subagents: z.boolean().default(true),
      ...page(50),
    },
  },
  {
    name: "get_release",
    description:
      "Whether a version of the harness should be promoted or rolled back, and why: each tool beside the other versions, and the error groups that it brought. An unknown version lists the known ones.",
    path: "releases/{id}",
    input: {
      id: z.string().min(1).describe("The harnessVersion"),
      service: scope.service,
      environment: scope.environment,
    },
  },
  {
    name: "get_tool_health",
    description:
      "Calls, failures by class, hidden failures (errors returned as a success), nines and latency for each tool and model. Compare versions with harnessVersion.",
    path: "tools",
    input: { ...filter, ...page(20) },
  },
  {
    name: "get_breakdown",
    description:
      "Calls, failures by class, nines and latency for each value of a label, an MCP server or another dimension.",
    path: "breakdown",
    input: { by: dimensionSchema.describe("Such as mcpServer, or label:os for the label os"), ...filter, ...page(20) },
  },
  {
    name: "list_labels",
    description: "The labels of the latest calls, with their commonest values, to filter or group by.",
    path: "labels",
    input: filter,
  },
];
