export type Serial = <Result>(task: () => Promise<Result>) => Promise<Result>;

/** Runs the tasks given to it one after another, whether or not an earlier one failed. */
export function serial(): Serial {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  };
}
