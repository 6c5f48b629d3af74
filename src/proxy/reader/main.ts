// The process that reads the proxy's copies and reports them. ../reader-process.ts starts it.
import { Toolnines } from "../../sdk/client.ts";
import { outboundDispatcher } from "../../shared/network/outbound.ts";
import { serial } from "../../shared/serial.ts";
import { SECOND_MS } from "../../shared/time.ts";
import type { Counter, FromReader, ReaderSettings, ToReader } from "../messages.ts";
import { Reporter } from "./reporter.ts";
import { Traffic } from "./traffic.ts";

const LAST_FLUSH_MS = 5 * SECOND_MS;

const inTurn = serial();
const input: AsyncIterator<Buffer> = process.stdin[Symbol.asyncIterator]();
let unread: Buffer = Buffer.alloc(0);
let running: { client: Toolnines; traffic: Traffic } | undefined;
let counted: FromReader["counted"] = {};

function count(name: Counter, amount = 1): void {
  counted = { ...counted, [name]: (counted?.[name] ?? 0) + amount };
}

function answer(message: FromReader = {}): Promise<unknown> {
  const whole = { ...message, counted, events: running?.client.stats };
  counted = {};
  return new Promise((resolve) => process.send?.(whole, resolve));
}

async function start({ url, sendArguments, ...fields }: ReaderSettings): Promise<void> {
  // The SDK calls Node's own fetch, and nothing else in this process does.
  const dispatcher = await outboundDispatcher();
  if (dispatcher) (await import("undici")).setGlobalDispatcher(dispatcher);
  const client = new Toolnines({ url, sendArguments, onProblem: (problem) => void answer({ problem }) });
  const traffic = new Traffic(new Reporter({ client, fields, count }), count);
  running = { client, traffic };
  setInterval(() => {
    void inTurn(async () => {
      traffic.attendToSlow(Date.now());
      void answer();
    });
  }, SECOND_MS);
}

async function stop(): Promise<void> {
  running?.traffic.endAll(Date.now());
  await running?.client.close(LAST_FLUSH_MS);
  await answer();
  process.exit();
}

/** Undefined when the proxy was killed before it had written them. */
async function readInput(length: number): Promise<Buffer | undefined> {
  const parts: Buffer[] = [];
  for (let missing = length; missing > 0; ) {
    if (unread.length === 0) {
      const { value, done } = await input.next();
      if (done) return undefined;
      unread = value;
    }
    parts.push(unread.subarray(0, missing));
    [unread, missing] = [unread.subarray(missing), missing - unread.length];
  }
  return Buffer.concat(parts);
}

async function take(message: ToReader): Promise<void> {
  if ("settings" in message) return start(message.settings);
  if ("stop" in message) return stop();
  for (const piece of message.pieces) {
    if (piece.kind !== "data") await running?.traffic.take(piece);
    else {
      const bytes = await readInput(piece.bytes);
      if (!bytes) return;
      await running?.traffic.take({ ...piece, bytes });
    }
  }
  void answer({ size: message.size });
}

process.on("message", (message: ToReader) => void inTurn(() => take(message)).catch(() => process.exit(1)));
// Also when the proxy is killed, what was read is still sent.
process.on("disconnect", () => void inTurn(stop));
// A terminal signals both processes, and this one must outlast the streams that the proxy lets finish.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => undefined);
