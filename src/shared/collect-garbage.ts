import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Under this, what V8 leaves lying does not matter. */
const MIN_HEAP_BYTES = 128 * 2 ** 20;
const MAX_GROWTH = 1.2;

/**
 * Where a thread makes few objects, V8 collects its whole heap after a tenth more. Buffers count towards that, so the
 * thread that passes bodies on would spend a tenth of intake's CPU on it. With this, every heap may double.
 */
export function collectLessOften(): void {
  setFlagsFromString("--heap-growing-percent=100");
}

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
