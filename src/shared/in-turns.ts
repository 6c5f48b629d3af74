import { setImmediate as nextTurn } from "node:timers/promises";

const TURN_MS = 10;

/** The items, with a pause for other work on this thread whenever the loop over them has run for a while. */
export async function* inTurns<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let began = performance.now();
  for (const item of items) {
    if (performance.now() - began > TURN_MS) {
      await nextTurn();
      began = performance.now();
    }
    yield item;
  }
}

/** A long computation, which yields wherever it may be paused. */
export type Steps<Result> = Generator<void, Result>;

export function* mapInSteps<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    yield;
  }
  return results;
}

/** The result, with pauses between the steps. */
export async function runInTurns<Result>(steps: Steps<Result>): Promise<Result> {
  let result!: Result;
  function* toTheEnd(): Steps<void> {
    result = yield* steps;
  }
  for await (const _ of inTurns(toTheEnd()));
  return result;
}
