/** As `Promise.all`, but a failure waits for the rest, so that none is still at work when the caller cleans up. */
export async function allEnded<Tasks extends readonly unknown[] | []>(tasks: Tasks) {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
