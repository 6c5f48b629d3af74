import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Under this, what V8 leaves lying does not matter. */
const MIN_HEAP_BYTES = 128 * 2 ** 20;
const MAX_GROWTH = 1.2;

/** V8 lets a heap nearly double between collections. Call the result between tasks to keep a large one near its true size. */
export function garbageCollector(): () => void {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let limit = MIN_HEAP_BYTES;
  return () => {
    if (getHeapStatistics().used_heap_size < limit) return;
    collect();
    limit = Math.max(MIN_HEAP_BYTES, MAX_GROWTH * getHeapStatistics().used_heap_size);
  };
}
