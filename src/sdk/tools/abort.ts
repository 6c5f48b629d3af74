import { describeThrown } from "../errors.ts";
import type { ToolFailure } from "../events.ts";

/** One listener serves all the calls of a signal, because Node warns of a leak at the eleventh. */
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns the way to stop waiting. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = waiting.get(signal) ?? new Set();
  if (!waiting.has(signal)) {
    waiting.set(signal, listeners);
    signal.addEventListener("abort", notify, { once: true });
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    // A listener would keep a signal from `AbortSignal.any` alive.
    if (listeners.size === 0 && waiting.delete(signal)) signal.removeEventListener("abort", notify);
  };
}

function notify(this: AbortSignal): void {
  for (const listener of waiting.get(this) ?? []) listener();
}

/** Frameworks enforce their time limits through the same signal by which a user cancels. */
export function describeAbort({ reason }: AbortSignal): ToolFailure {
  const { message, type } = describeThrown(reason);
  return { class: /time(?:d )?out/i.test(`${type} ${message}`) ? "Timeout" : "UserAborted", message, type };
}
