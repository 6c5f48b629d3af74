import { types } from "node:util";
import { describeThrown } from "../errors.ts";
import { asText, isObject, type Json } from "../exchange/json.ts";
import { objectTool } from "../frameworks/ai-sdk.ts";
import { type Adapter, hasMethods, isFunction, type Wrapping } from "../frameworks/framework.ts";
import { langChainTool, langChainToolkit, langGraph } from "../frameworks/langchain.ts";
import { mastraTool } from "../frameworks/mastra.ts";
import { mcpClient, mcpServer } from "../frameworks/mcp.ts";
import { openAiAgent, openAiFunctionTool, openAiLocalTool } from "../frameworks/openai-agents.ts";
import type { BeginCall, Reporting } from "./call.ts";
import { inheritedMembers } from "./copy.ts";
import { wrapFunction } from "./observe.ts";

/** The first that recognises an object takes it. */
const ADAPTERS: Adapter[] = [
  langChainTool,
  langChainToolkit,
  langGraph,
  openAiFunctionTool,
  openAiLocalTool,
  openAiAgent,
  mastraTool,
  mcpClient,
  mcpServer,
];

/** What the wrappings of one client share. */
export interface WrappingParts {
  /** What was wrapped in place, and where its calls go now. */
  changed: WeakMap<object, Reporting>;
  followFunctions(): void;
  /** Tells each problem once. */
  report(problem: string): void;
}

/** Wraps a collection of tools, or one object that an adapter knows, and reports at once what it had to leave. */
export function wrapTools<Tools extends object>(tools: Tools, reporting: Reporting, parts: WrappingParts): Tools {
  return new ToolWrapper(reporting, parts).wrapAll(tools);
}

class ToolWrapper implements Wrapping {
  begin: BeginCall;
  options: Reporting["options"];
  readonly #parts: WrappingParts;
  readonly #left: string[] = [];
  #depth = 0;

  constructor({ begin, options }: Reporting, parts: WrappingParts) {
    this.begin = begin;
    this.options = options;
    this.#parts = parts;
  }

  readonly wrapAll = <Tools extends object>(tools: Tools): Tools => {
    this.#depth++;
    try {
      return this.#wrapCollection(tools) as Tools;
    } finally {
      const left = --this.#depth === 0 ? this.#left.splice(0) : [];
      if (left.length > 0) this.#parts.report(`wrapTools cannot see the calls of ${left.join(", ")}`);
    }
  };

  cannotWrap(what: string): void {
    this.#left.push(what);
  }

  followFunctions(): void {
    this.#parts.followFunctions();
  }

  inPlace(holder: object, change: (wrapping: Wrapping) => void): void {
    const { changed, report } = this.#parts;
    const earlier = changed.get(holder);
    if (earlier) {
      if (earlier.begin !== this.begin) report(SHARED_BY_SESSIONS);
      Object.assign(earlier, { begin: this.begin, options: this.options });
      return;
    }
    const own = new ToolWrapper(this, this.#parts);
    changed.set(holder, own);
    change(own);
  }

  #wrapCollection(tools: object): unknown {
    const wrapListed = (tool: unknown, index: number): unknown =>
      this.#wrapOne(tool, nameOf(tool) ?? `tool ${index}`, tools);
    if (Array.isArray(tools)) return tools.map(wrapListed);
    if (tools instanceof Set) return new Set([...tools].map(wrapListed));
    if (tools instanceof Map)
      return new Map([...tools].map(([name, tool]) => [name, this.#wrapOne(tool, name, tools)]));
    const fields = tools as Json;
    const adapter = ADAPTERS.find(({ recognises }) => recognises(fields));
    if (adapter) return this.#wrapWith(adapter, fields, nameOf(fields) ?? "tool");
    const advice = adviceFor(fields);
    if (isFunction(fields.execute) && "inputSchema" in fields) {
      this.#parts.report("wrapTools was given one tool, which has no name: pass { name: tool }");
      return this.#wrapMembers(fields, true);
    }
    if (!advice) return this.#wrapMembers(fields, inheritedMembers(fields).length > 0);
    this.cannotWrap(advice);
    return tools;
  }

  #wrapWith(adapter: Adapter, tool: Json, name: string): unknown {
    try {
      return adapter.wrap(tool, name, this);
    } catch (error) {
      // Such as a frozen object that must be changed in place.
      this.cannotWrap(`"${name}" (${describeThrown(error).message})`);
      return tool;
    }
  }

  /** A record of tools, or an instance whose methods are tools. An instance's other fields are its own business. */
  #wrapMembers(tools: Json, mayHoldData: boolean): Json {
    const inherited = inheritedMembers(tools);
    const methods = inherited.flatMap(([name, { value }]): [string, unknown][] =>
      isFunction(value) ? [[name, value]] : [],
    );
    const wrap = (name: string, tool: unknown): unknown => this.#wrapOne(tool, name, tools, mayHoldData);
    const wrapped = Object.fromEntries(
      [...methods, ...Object.entries(tools)].map(([name, tool]) => [name, wrap(name, tool)]),
    );
    for (const [name] of inherited.filter(([name, { get }]) => get && !Object.hasOwn(wrapped, name))) {
      Object.defineProperty(wrapped, name, { get: () => wrap(name, tools[name]), configurable: true });
    }
    return wrapped;
  }

  #wrapOne(tool: unknown, name: string, owner: object, mayBeData = false): unknown {
    if (isFunction(tool)) return wrapFunction(name, tool, this, owner);
    if (Array.isArray(tool) && tool.some((one) => isObject(one) && adapterFor(one))) return this.wrapAll(tool);
    if (!isObject(tool)) return tool;
    const adapter = adapterFor(tool);
    // An MCP client or an agent that an instance uses for its own tools is not one of them.
    if (adapter) return mayBeData && adapter.changesOriginal ? tool : this.#wrapWith(adapter, tool, name);
    const looksLikeTool = ["inputSchema", "input_schema", "parameters", "providerData"].some((field) => field in tool);
    if (looksLikeTool || !mayBeData) this.cannotWrap(adviceFor(tool) ?? `"${name}" (${reasonFor(tool)})`);
    return tool;
  }
}

const SHARED_BY_SESSIONS =
  "An agent, a ToolNode or an MCP client or server was wrapped for a second session, which now gets all its calls. " +
  "Wrap it once, with toolnines.wrapTools, and use session.run";

const adapterFor = (tool: Json): Adapter | undefined =>
  [...ADAPTERS, objectTool].find(({ recognises }) => recognises(tool));

function nameOf(tool: unknown): string | undefined {
  const { name, id } = Object(tool) as Json;
  return asText(name) ?? asText(id);
}

function reasonFor({ type }: Json): string {
  if (type === "computer") return "a computer's actions are not read";
  const isHosted = type === "hosted_tool" || type === "provider" || type === "provider-defined";
  return isHosted ? "the provider runs it" : "it has no function to wrap";
}

/** What holds tools out of reach. Its methods are no tools either. */
function adviceFor(value: Json): string | undefined {
  if (types.isPromise(value)) return "a promise (await it first)";
  if (inheritedMembers(value).length === 0) return undefined;
  const listsTools = ["getTools", "listTools"].some((method) => isFunction(value[method]));
  if (hasMethods(value, "generate", "stream") && (listsTools || "tools" in value))
    return "an agent (wrap the tools that it is given)";
  const isClient = listsTools && /MCP\w*Client/i.test(value.constructor.name);
  return isClient ? "a client (wrap the tools that it lists)" : undefined;
}
