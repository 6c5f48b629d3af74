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
