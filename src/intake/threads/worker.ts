// What a worker thread loads. Nothing that it imports may load the embedded store, which does not survive a worker's end.
import { Piscina } from "piscina";
import { UserError } from "../../shared/errors.ts";
import { createTasks, type Input, type Output, type TaskName } from "./tasks.ts";

/** An error loses its class and fields between threads, so a sender's fault comes back as data. */
export type Outcome<Name extends TaskName> = { ms: number } & (
  | { output: Output<Name>; fault?: undefined }
  | { fault: Pick<UserError, "message" | "statusCode"> }
);

const tasks = createTasks(Piscina.workerData);

/** Bytes are handed over and not copied, unless they share their memory with others, as small Buffers do. */
function handOver<Value>(value: Value, bytes: readonly Uint8Array[]): Value {
  const own = bytes.filter(({ buffer, length }) => buffer.byteLength === length).map(({ buffer }) => buffer);
  return Piscina.move({ [Piscina.transferableSymbol]: own, [Piscina.valueSymbol]: value } as never) as Value;
}

const BYTES_IN: { [Name in TaskName]: (output: Output<Name>) => Uint8Array[] } = {
  cut: (pieces) => pieces.map(({ bytes }) => bytes),
  draft: ({ draft }) => draft.blocks.map(({ lines }) => lines),
  readExport: ({ parts }) => parts.filter((part) => part instanceof Uint8Array),
};

export default function run<Name extends TaskName>(task: { name: Name; input: Input<Name> }): Outcome<Name> {
  const began = performance.now();
  try {
    const output = tasks[task.name](task.input);
    return handOver({ output, ms: performance.now() - began }, BYTES_IN[task.name](output));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { fault: { message: error.message, statusCode: error.statusCode }, ms: performance.now() - began };
  }
}
