import type { Logger } from "pino";
import { Counter, Gauge, type Registry } from "prom-client";
import {
  afterDestinationRemoved,
  afterFailure,
  afterSuccess,
  DELIVERY,
  type Delivery,
  expiryOf,
  nextDue,
  type SendFailure,
  startAttempt,
} from "../model/delivery.ts";
import type { Job } from "../shared/job.ts";
import { serial } from "../shared/serial.ts";
import { type Clock, DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import { put, type RecordChange, remove } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { claim } from "./claim.ts";
import { failingDestinations, POLL_FAILURE } from "./health.ts";
import { toSendFailure } from "./send-errors.ts";

export interface Sender {
  /** The destination whose deliveries it takes. */
  name: string;
  /** The pause between sends, which keeps within the destination's rate limit. */
  spacingMs: number;
  /** What it gives back, such as a message's id, is saved in one step with the delivery's end. */
  send(delivery: Delivery, now: number): Promise<RecordChange[] | "dropped">;
  /** Reads what has changed at the destination. It runs between sends, so the two never write a record at once. */
  poll?(now: number): Promise<void>;
}

export interface OutboxDependencies {
  store: Pick<Store, "db" | "records">;
  clock: Clock;
  log: Logger;
  metrics: Registry;
}

/** How long a delivery that has ended is still listed. */
const KEPT_MS = 30 * DAY_MS;

function outboxMetrics(registry: Registry) {
  function metric<Metric>(
    Kind: new (options: { name: string; help: string; labelNames: string[]; registers: Registry[] }) => Metric,
    name: string,
    help: string,
    ...labels: string[]
  ): Metric {
    // A process that becomes the evaluator a second time has it already.
    const known = registry.getSingleMetric(name) as Metric | undefined;
    return known ?? new Kind({ name, help, labelNames: ["destination", ...labels], registers: [registry] });
  }
  return {
    tries: metric(Counter, "toolnines_delivery_attempts_total", "Tries to deliver, by the state they led to", "state"),
    waiting: metric(Gauge, "toolnines_deliveries_waiting", "Deliveries that have yet to arrive"),
    failing: metric(Gauge, "toolnines_destination_failing", "1 while messages are not reaching it", "mend"),
  };
}

/**
 * Everything that leaves the service is saved as a delivery first, and sent by these jobs at least once. Each
 * destination has a job of its own, so a slow one holds up no other.
 */
export function outboxJobs(dependencies: OutboxDependencies, senders: readonly Sender[]): Job[] {
  const { store, clock, log } = dependencies;
  const { records } = store;
  const metrics = outboxMetrics(dependencies.metrics);
  // Keeps a load from bringing back what a send has just ended.
  const inTurn = serial();
  let waiting = new Map<string, Delivery>();
  let hasLoaded = false;
  const wakers = new Map<string, () => void>();
  const waitingFor = (name: string): Delivery[] =>
    [...waiting.values()].filter(({ destination }) => destination === name);

  /** Takes up the deliveries that have been saved, by any process. */
  function load(): Promise<void> {
    return inTurn(async () => {
      const stored = await records.list(DELIVERY, { activeOnly: true });
      // Fixing a token takes a restart, so what was blocked is tried again at once.
      const unblocked = stored
        .filter((delivery) => !hasLoaded && delivery.state === "blocked")
        .map((delivery) => ({ ...delivery, dueAt: 0 }));
      await records.saveAll(unblocked.map((delivery) => put(DELIVERY, delivery)));
      waiting = new Map([...stored, ...unblocked].map((delivery) => [delivery.id, delivery]));
      hasLoaded = true;
      for (const [name, wake] of wakers) if (nextDue(waitingFor(name), clock())) wake();
    });
  }

  function save(delivery: Delivery, ...changes: readonly RecordChange[]): Promise<void> {
    return inTurn(async () => {
      const hasEnded = delivery.finishedAt !== null;
      const change = hasEnded && delivery.isMinor ? remove(DELIVERY, delivery.id) : put(DELIVERY, delivery);
      await records.save(change, ...changes);
      if (hasEnded) waiting.delete(delivery.id);
      else waiting.set(delivery.id, delivery);
    });
  }

  function report({ id, destination, reason, state, error, mend, isMinor }: Delivery, before: Delivery): void {
    metrics.tries.inc({ destination, state });
    // The same fault on every try would bury the rest of the log.
    if (error === before.error && state === before.state) return;
    const level = state === "sent" ? (isMinor ? "debug" : "info") : state === "pending" || isMinor ? "warn" : "error";
    const fields = { delivery: id, destination, reason, error: error ?? undefined, mend: mend ?? undefined };
    log[level](fields, state === "pending" ? "delivery will be tried again" : `delivery ${state}`);
  }

  async function attempt(sender: Sender, due: Delivery, now: number): Promise<SendFailure | undefined> {
    // An edit that is made twice does no harm.
    const release = due.isMinor ? [] : await claim(records, due, now);
    if (!release) return undefined;
    // Another evaluator may have sent it since it was loaded.
    const stored = await records.get(DELIVERY, due.id);
    if (!stored || stored.finishedAt !== null || stored.dueAt > now) {
      await records.saveAll(release);
      await load();
      return undefined;
    }
    const delivery = startAttempt(stored, now);
    await save(delivery);
    const outcome = expiryOf(delivery, now) ?? (await sender.send(delivery, now).catch(toSendFailure));
    const isDropped = outcome === "dropped";
    const changes = Array.isArray(outcome) ? outcome : [];
    const failure = isDropped || Array.isArray(outcome) ? undefined : outcome;
    const next = failure ? afterFailure(delivery, failure, clock()) : { ...afterSuccess(delivery, clock()), isDropped };
    await save(next, ...changes, ...release);
    report(next, stored);
    return failure;
  }

  async function poll(sender: Sender, now: number): Promise<SendFailure | undefined> {
    const failure = await sender.poll?.(now).then(() => undefined, toSendFailure);
    if (!failure) return undefined;
    const [fields, mend] = [{ destination: sender.name, error: failure.error }, failure.remedy ?? undefined];
    log.warn({ ...fields, mend }, "polling failed");
    if (mend) await records.save(put(POLL_FAILURE, { ...fields, mend, at: now }));
    return failure;
  }

  function sendJob(sender: Sender): Job {
    let [pausedUntil, isIdle] = [0, false];
    async function run(now: number): Promise<void> {
      const delivery = now < pausedUntil ? undefined : nextDue(waitingFor(sender.name), now);
      isIdle = delivery === undefined;
      if (now < pausedUntil) return;
      const failure = await (delivery ? attempt(sender, delivery, now) : poll(sender, now));
      if (failure?.pauseMs) pausedUntil = clock() + failure.pauseMs;
    }
    const queue = { isIdle: () => isIdle, onWork: (wake: () => void) => void wakers.set(sender.name, wake) };
    return { name: `send:${sender.name}`, everyMs: sender.spacingMs, queue, run };
  }

  const refresh = onRecordChanges(store.db, [DELIVERY], MINUTE_MS, async (now) => {
    await load();
    for (const delivery of waiting.values()) {
      if (senders.some(({ name }) => name === delivery.destination)) continue;
      const next = afterDestinationRemoved(delivery, now);
      if (next !== delivery) await save(next);
    }
  });

  async function measure(now: number): Promise<void> {
    const failing = await failingDestinations(records, now);
    metrics.failing.reset();
    for (const { destination, mend } of failing) metrics.failing.set({ destination, mend: mend ?? "" }, 1);
    for (const { name } of senders) metrics.waiting.set({ destination: name }, waitingFor(name).length);
  }

  async function prune(now: number): Promise<void> {
    const old = await records.list(DELIVERY, { to: now - KEPT_MS });
    await records.saveAll(old.filter(({ finishedAt }) => finishedAt !== null).map(({ id }) => remove(DELIVERY, id)));
  }

  return [
    { name: "outbox", everyMs: senders.length > 0 ? SECOND_MS : MINUTE_MS, run: refresh },
    { name: "outbox-metrics", everyMs: 15 * SECOND_MS, run: measure },
    { name: "outbox-retention", everyMs: HOUR_MS, run: prune },
    ...senders.map(sendJob),
  ];
}
