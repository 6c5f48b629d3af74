import { fork, spawn } from "node:child_process";
import fs from "node:fs";
import { Session } from "node:inspector";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { promiseHooks } from "node:v8";

export const isToolProcess = process.argv[2] === "--run-captured-call";
if (isToolProcess) process.once("message", callModule);

const MISSING =
  /ENOENT|ENOT[DF]|EACCES|ECONN|no such|not (?:found|exist|set|configured|initiali)|denied|unauthori|timed out/i;
const CRASH = /^(?:ReferenceError|TypeError: (?:Cannot |Reduce of |.* is not ))/;

/** Runs a call in a process and a folder of its own. The verdict is "red", "green" or "cannot_tell". */
export async function reproduce(call, options) {
  if (call.gaps.length > 0) return unclear(`It was not run: ${call.gaps.join("; ")}.`);
  if (call.isShellLike && !options.allowShell) return unclear("It was not run: this tool may run commands or code.");
  const judged = judge(call, await run(call, options), options);
  const isFolderEmpty = !options.fixture && !call.toolState?.files;
  const provesNothing =
    judged.verdict === "red" && isFolderEmpty && /ENOENT|no such file|file not found/i.test(call.failedWith);
  return provesNothing ? unclear("The fault is a missing file, and the scratch folder has none.") : judged;
}

const unclear = (reason) => ({ verdict: "cannot_tell", reason });
const red = (reason) => ({ verdict: "red", reason });
const wordsOf = (text) => ` ${text.replace(/(?:\\+[nrt]|[^\p{L}\p{N}])+/gu, " ").trim()} `;

export function judge(call, { trouble, thrown, result, caught = [] }, { accept, errorIn }) {
  const phrases = call.faultPhrases.map(wordsOf);
  const isFault = (text) => phrases.length > 0 && phrases.every((phrase) => wordsOf(text).includes(phrase));
  const inside = caught.find(isFault);
  if (trouble) return inside ? red(`It crashes: ${inside}`) : unclear(trouble);
  const returned = JSON.stringify(result)?.slice(0, 20_000) ?? "nothing";
  const found = thrown === undefined ? errorIn(result, call) : undefined;
  const error = thrown ?? (found && (found.error.message || returned));
  if (accept && error?.includes(accept)) return { verdict: "green", reason: `It fails as accepted: ${error}` };
  if (thrown !== undefined && isFault(thrown)) return red(`It throws ${thrown}`);
  // A result may hold a short phrase by chance, or repeat what the tool was given.
  const isTelling =
    found || (phrases.join("").length > 15 && !isFault(JSON.stringify([call.arguments, call.toolState])));
  if (isTelling && isFault(`${error} ${returned}`)) return red(`It returns the error: ${error ?? returned}`);
  if (inside && (error !== undefined || CRASH.test(inside) || /^(?:nothing|null|"")$/.test(returned))) {
    return red(`It swallows ${inside}, and answers ${error ?? returned}`);
  }
  const isNewlyHidden = found && !found.isFlagged && !call.wasHidden && caught.length === 0 && !MISSING.test(error);
  if (isNewlyHidden) return red(`It reports success, and returns an error: ${error}`);
  if (error !== undefined) return unclear(`It fails in another way, perhaps before it reaches the fault: ${error}`);
  if (call.stateGaps.length > 0) return unclear(`It passes, but ${call.stateGaps.join("; ")}.`);
  return { verdict: "green", reason: `It ${inside ? `handles ${inside}, and ` : ""}returns ${returned}` };
}

async function run(call, { module, mcp, root, fixture, timeoutMs }) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "reproduce-")));
  let [child, timer, log] = [undefined, undefined, ""];
  function stop() {
    clearTimeout(timer);
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      child?.kill("SIGKILL");
    }
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  const interrupt = (signal) => process.kill(stop() ?? process.pid, signal);
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  try {
    if (fixture) fs.cpSync(path.resolve(root, fixture), folder, { recursive: true, dereference: true });
    const input = layOut(call, folder);
    // These failures must not be reported as traffic.
    const silence = { TOOLNINES_REPRODUCING: "1", TOOLNINES_TOKEN: undefined, OTEL_SDK_DISABLED: "true" };
    const state = JSON.stringify(call.toolState?.values ?? {});
    const options = { detached: true, env: { ...process.env, ...silence, TOOLNINES_STATE: state, PWD: folder } };
    child = mcp
      ? startServer(mcp, root, { ...options, cwd: folder })
      : fork(fileURLToPath(import.meta.url), ["--run-captured-call"], { ...options, silent: true });
    child.stdin.on("error", () => {});
    child.stdout.resume();
    child.stderr.on("data", (text) => {
      log = `${log}${text}`.slice(-4000);
    });
    const outcome = await new Promise((resolve, reject) => {
      timer = setTimeout(resolve, timeoutMs, { trouble: `It gave no answer in ${timeoutMs / 1000} s.` });
      child.on("error", reject).on("message", (message) => message?.outcome && resolve(message.outcome));
      child.on("close", (code) =>
        resolve({ trouble: `Its process ended (${code}) with no answer. ${log.slice(-300)}` }),
      );
      if (mcp) callServer(child, call.tool, input).then(resolve, reject);
      else child.send({ module: path.resolve(root, module), folder, name: call.tool, input });
    });
    return { caught: log.split("\n").filter((line) => /error|exception/i.test(line)), ...outcome };
  } catch (error) {
    return { trouble: `It could not be started: ${error.message}` };
  } finally {
    stop();
  }
}

/** Writes the attached files. One from outside the folder is moved into it, and the arguments follow it. */
export function layOut({ arguments: input, toolState }, folder) {
  const moved = new Map();
  for (const [name, text] of Object.entries(toolState?.files ?? {})) {
    let file = path.resolve(folder, name);
    if (!file.startsWith(folder + path.sep)) {
      file = path.join(folder, ...name.split(/[/\\:]/).filter((part) => part !== ".."));
      moved.set(name, file);
    }
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
  const follow = (text) => moved.get(text) ?? text.replace(/[^\s"']+/g, (word) => moved.get(word) ?? word);
  return JSON.parse(JSON.stringify(input), (_, value) => (typeof value === "string" ? follow(value) : value));
}

async function callModule({ module, folder, name, input }) {
  const caught = [];
  const answer = (outcome) => process.send({ outcome: { ...outcome, caught } });
  const describe = (error) =>
    error?.message
      ? `${error.name}: ${error.message}${error.cause ? `: ${describe(error.cause)}` : ""}`
      : inspect(error);
  process.on("uncaughtException", (error) => answer({ thrown: describe(error) }));
  process.chdir(folder);
  let tools, execute;
  try {
    const exported = await import(pathToFileURL(module));
    tools = await (exported.tools ?? exported.default?.tools);
    execute = tools && (await findTool(tools, name));
  } catch (error) {
    return answer({ trouble: `The module does not load: ${describe(error)}` });
  }
  if (!tools) return answer({ trouble: "The module does not export `tools`." });
  if (!execute) return answer({ trouble: `The module's \`tools\` has no ${name}.` });

  // The debugger sees an exception that the tool catches.
  const session = new Session();
  session.connect();
  session.on("Debugger.paused", ({ params: { data } }) => {
    if (data && caught.length < 1000) caught.push(`${data.description ?? data.value}`.split("\n    at ")[0]);
  });
  session.post("Debugger.enable");
  session.post("Debugger.setPauseOnExceptions", { state: "all" });
  let result;
  try {
    result = await execute(input);
    if (result?.[Symbol.asyncIterator]) for await (const part of result) result = part;
  } catch (error) {
    return answer({ thrown: describe(error) });
  }
  await new Promise(setImmediate);
  try {
    const json = JSON.stringify([result], (_, value) => {
      if (value instanceof Error) return `Error: ${describe(value)}`;
      return typeof value === "bigint" ? `${value}` : value;
    });
    answer({ result: JSON.parse(json)[0] });
  } catch {
    answer({ result: inspect(result) });
  }
}

/** A function of the arguments that calls the tool as its framework would. */
async function findTool(holder, name) {
  if (holder.callTool && holder.listTools && holder.close) {
    return (input) => holder.callTool({ name, arguments: input });
  }
  const isNamed = (one) => (one?.name ?? one?.id) === name;
  const nodes = Object.values((holder.graph ?? holder).builder?.nodes ?? {});
  const held = [holder, ...nodes.map((node) => node.runnable)].flatMap((one) => one?.tools ?? []);
  const listed = holder[Symbol.iterator] ? [...holder.values()] : [holder, ...Object.values(holder)];
  const keyed = holder instanceof Map ? holder.get(name) : !holder[Symbol.iterator] && !(name in {}) && holder[name];
  const tool =
    held.find((one) => isNamed(one) && one.invoke) ||
    keyed ||
    [...listed, (await holder.getTools?.()) ?? []].flat().find(isNamed);
  if (tool?.lc_runnable) return (args) => callLangChain(tool, args);
  if (tool?.invoke && tool.needsApproval) return (input) => callOpenAi(tool, input);
  const execute = [tool, tool?.execute, tool?.handler, tool?.run].find((one) => typeof one === "function");
  if (!execute) return undefined;
  const isOldMastra = "suspendSchema" in tool && !(Symbol.for("mastra.core.tool.Tool") in tool);
  const context = execute.length > 1 ? [{}] : [];
  return (input) =>
    execute.call(execute === tool ? holder : tool, isOldMastra ? { context: input } : input, ...context);
}

async function callLangChain(tool, args) {
  const output = await tool.invoke({ type: "tool_call", id: "reproduce", name: tool.name, args });
  return output?.status === "error" ? { isError: true, content: output.content } : (output?.content ?? output);
}

/** OpenAI Agents turns an error into text. The promise that it guards is the last to get a handler, wrappers' aside. */
async function callOpenAi(tool, input) {
  const parents = new Map();
  const stop = promiseHooks.onInit((promise, parent) => parent && parents.set(promise, parent));
  const answer = tool.invoke({ context: {} }, typeof input === "string" ? input : JSON.stringify(input));
  stop();
  const wrappers = new Set();
  for (let promise = answer; promise; promise = parents.get(promise)) wrappers.add(promise);
  const guarded = [...parents.values()].findLast((parent) => !wrappers.has(parent));
  return (await Promise.all([answer, guarded]))[0];
}

/** The server starts in the scratch folder, so the words that name files become full paths. */
function startServer(command, root, options) {
  const [program, ...rest] = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g).map((quoted) => {
    const word = quoted.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
    const file = path.resolve(root, word);
    return fs.existsSync(file) && fs.statSync(file).isFile() ? file : word;
  });
  return spawn(program, rest, options);
}

async function callServer(child, tool, input) {
  const waiting = [];
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ask = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve), method, params }));
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const { id, method, ...answer } = JSON.parse(line);
      if (!method) waiting[id - 1](answer);
      else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
    } catch {
      // Some servers log on standard output.
    }
  });
  const clientInfo = { name: "reproduce", version: "1" };
  const { error: refusal } = await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  if (refusal) throw new Error(refusal.message);
  send({ method: "notifications/initialized" });
  const names = [];
  for (let page = {}; page; ) {
    const { tools = [], nextCursor } = (await ask("tools/list", page)).result ?? {};
    names.push(...tools.map(({ name }) => name));
    page = nextCursor && { cursor: nextCursor };
  }
  // Clients put the server's name before the tool's, as in mcp__files__edit.
  const name = [tool, tool.split(/__|[./:]/).at(-1)].find((one) => names.includes(one));
  if (!name) return { trouble: `The server has no tool ${tool}.` };
  const { result, error } = await ask("tools/call", { name, arguments: input });
  return error ? { thrown: `${error.message}` } : { result };
}
