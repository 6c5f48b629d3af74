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

export default function run<Name extends TaskName>(task: { name: Name; input: Input<Name> }): Outcome<Name> {
  const began = performance.now();
  try {
    return { output: tasks[task.name](task.input), ms: performance.now() - began };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { fault: { message: error.message, statusCode: error.statusCode }, ms: performance.now() - began };
  }
}
