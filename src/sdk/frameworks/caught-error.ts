import v8 from "node:v8";

/**
 * Runs `start`, a framework's function that calls a tool and catches what it throws, and hears of that error.
 * The last promise to which `start` adds a handler before it returns is the one that it guards, and V8 names that.
 */
export function hearCaughtError(start: () => unknown, listener: (thrown: unknown) => void): unknown {
  let guarded: Promise<unknown> | undefined;
  let stop: (() => void) | undefined;
  try {
    stop = v8.promiseHooks.onInit((_promise, parent) => {
      guarded = parent ?? guarded;
    }) as () => void;
  } catch {
    // Bun and Deno have no promise hooks, so there the framework's text is all that is known.
  }
  try {
    return start();
  } finally {
    stop?.();
    guarded?.then(undefined, listener);
  }
}
