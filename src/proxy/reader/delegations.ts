import { LRUCache } from "lru-cache";
import { parseArguments } from "../../events/tool-call.ts";
import { isObject } from "../../sdk/exchange/json.ts";
import type { ReadRequest } from "../../sdk/exchange/reduce.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { Call, Step } from "./step.ts";

const MAX_WAITING_CALLS = 500;
/** A subagent starts soon after the call, unless a person must approve it. */
const MAX_WAIT_MS = 30 * MINUTE_MS;
/** Anything shorter could be any user's first message. */
const MIN_TASK_LENGTH = 12;
/** To count inside a longer message, such as a template, it must be longer still. */
const MIN_QUOTED_TASK_LENGTH = 40;
/** Of a first message, this much is searched for quoted tasks. */
const MAX_SEARCHED_LENGTH = 50_000;
const MAX_TASKS_PER_CALL = 20;
const MAX_DEPTH = 3;

/** Finds the parent of a subagent that names none: its first message is an argument of a call that awaits its result. */
export class Delegations {
  readonly #waiting = new LRUCache<Call, { step: Step; tasks: string[]; within: string | undefined }>({
    max: MAX_WAITING_CALLS,
    ttl: MAX_WAIT_MS,
    maxSize: 4 * 1024 * 1024,
  });

  /** `within` is the session that the client named, if it named one. A subagent is looked for only there. */
  add(step: Step, within: string | undefined): void {
    for (const call of step.calls) {
      const tasks = tasksIn(parseArguments(JSON.parse(call.arguments ?? "null")), 0).slice(0, MAX_TASKS_PER_CALL);
      if (tasks.length > 0) this.#waiting.set(call, { step, tasks, within }, { size: tasks.join("").length });
    }
  }

  remove(call: Call): void {
    this.#waiting.delete(call);
  }

  parentOf({ prompt, prefix }: ReadRequest, named: string | undefined): Step | undefined {
    const messages = prompt.history.flatMap((part) => (part.kind === "user" ? part.text.trim() : []));
    const searched = messages.at(-1)?.slice(0, MAX_SEARCHED_LENGTH) ?? "";
    const isGiven = (task: string): boolean =>
      messages.includes(task) || (task.length >= MIN_QUOTED_TASK_LENGTH && searched.includes(task));
    // A model often passes its user's words to a tool, and the next user of the same agent may say them too.
    const isSameAgent = ({ prefix: parent }: Step): boolean =>
      parent.toolSet === prefix.toolSet && (parent.system === prefix.system || parent.opening === prefix.opening);
    return this.#waiting.find(
      ({ step, tasks, within }) => within === named && !isSameAgent(step) && tasks.some(isGiven),
    )?.step;
  }
}

function tasksIn(value: unknown, depth: number): string[] {
  if (typeof value === "string") {
    const text = value.trim();
    // A path or an address is no task.
    return text.length >= MIN_TASK_LENGTH && /[\s\P{ASCII}]/u.test(text) ? [text] : [];
  }
  if (depth >= MAX_DEPTH || !(isObject(value) || Array.isArray(value))) return [];
  return Object.values(value).flatMap((inner) => tasksIn(inner, depth + 1));
}
