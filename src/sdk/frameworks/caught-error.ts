import v8 from "node:v8";

export interface CaughtError {
  thrown: unknown;
  /** What the handler gave in its place. If the call ends with anything else, it has recovered. */
  replacement: unknown;
}

/**
 * Runs `start`, a framework's function that calls a tool and catches what it throws, and hears of that error.
 * The last promise to which `start` adds a handler before it returns is the one that it guards, and V8 names that.
 */
export function hearCaughtError(start: () => unknown, listener: (caught: CaughtError) => void): unknown {
  let last: [guarded: Promise<unknown>, handled: Promise<unknown>] | undefined;
  let stop: (() => void) | undefined;
  try {
    stop = v8.promiseHooks.onInit((promise, parent) => {
      if (parent) last = [parent, promise];
    }) as () => void;
  } catch {
    // Bun and Deno have no promise hooks, so there the framework's text is all that is known.
  }
  try {
    return start();
  } finally {
    stop?.();
    if (last) watchHandler(...last, listener);
  }
}

function watchHandler(
  guarded: Promise<unknown>,
  handled: Promise<unknown>,
  listener: (caught: CaughtError) => void,
): void {
  let failure: { thrown: unknown } | undefined;
  // A handler that throws fails the call itself, which is seen there.
  handled.then(
    (replacement) => failure && listener({ ...failure, replacement }),
    () => undefined,
  );
  // Last, since `reproduce` finds the guarded promise in the same way, also in a wrapped tool.
  guarded.then(undefined, (thrown) => {
    failure = { thrown };
  });
}
