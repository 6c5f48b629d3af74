import type { Runtime } from "../../service/runtime.ts";
import type { Job } from "../../shared/job.ts";
import { serial } from "../../shared/serial.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { onRecordChanges } from "../../store/record-changes.ts";
import { put, type RecordChange, remove } from "../../store/records.ts";
import { afterFailure, begun, nextDue, pauseAfter, sent } from "./attempts.ts";
import { claim } from "./claim.ts";
import { DELIVERY, type Delivery } from "./delivery.ts";
import { failingDestinations, POLL_FAULT } from "./health.ts";
import { type OutboxMetrics, outboxMetrics } from "./metrics.ts";
import { describeFailure, RefusedError, SetupError } from "./send-errors.ts";

export interface Sender {
  /** The destination whose deliveries it takes. */
  name: string;
  /** The pause between sends, which keeps within the destination's rate limit. */
  spacingMs: number;
  /** What it gives back, such as a message's id, is saved in one step with the delivery's end. */
  send(delivery: Delivery, now: number): Promise<RecordChange[]>;
  /** Reads what has changed at the destination. It runs between sends, so the two never write a record at once. */
  poll?(now: number): Promise<void>;
}

/** How long a delivery that has ended is still listed. */
const KEPT_MS = 30 * DAY_MS;

/**
 * Everything that leaves the service is saved as a delivery first, and sent from here at least once. Each
 * destination has a job of its own, so a slow one holds up no other.
 */
export class Outbox {
  readonly #runtime: Runtime;
  readonly #senders: readonly Sender[];
  readonly #metrics: OutboxMetrics;
  /** Keeps a load from bringing back what a send has just ended. */
  readonly #inTurn = serial();
  #waiting = new Map<string, Delivery>();
  #hasLoaded = false;

  constructor(runtime: Runtime, senders: readonly Sender[]) {
    this.#runtime = runtime;
    this.#senders = senders;
    this.#metrics = outboxMetrics(runtime.metrics);
  }

  /** Takes up the deliveries that have been saved, by any process. */
  #load(): Promise<void> {
    return this.#inTurn(async () => {
      const waiting = await this.#runtime.store.records.list(DELIVERY, { activeOnly: true });
      // Mending a token takes a restart, so what was blocked is tried again at once.
      const freed = waiting
        .filter((delivery) => !this.#hasLoaded && delivery.state === "blocked")
        .map((delivery) => ({ ...delivery, dueAt: 0 }));
      await this.#runtime.store.records.saveAll(freed.map((delivery) => put(DELIVERY, delivery)));
      this.#waiting = new Map([...waiting, ...freed].map((delivery) => [delivery.id, delivery]));
      this.#hasLoaded = true;
    });
  }

  /** A destination that has left the settings would otherwise count as failing for ever. */
  async #dropOrphans(now: number): Promise<void> {
    for (const delivery of this.#waiting.values()) {
      if (this.#senders.some(({ name }) => name === delivery.destination)) continue;
      if (delivery.expiresAt !== null) {
        await this.#save({
          ...delivery,
          state: "failed",
          finishedAt: now,
          error: "it is no longer set up",
          mend: null,
        });
      } else if (delivery.error !== null) {
        // One that never expires, such as a comment, waits for its destination to come back.
        await this.#save({ ...delivery, state: "pending", error: null, mend: null });
      }
    }
  }

  async #prune(now: number): Promise<void> {
    const { records } = this.#runtime.store;
    const old = await records.list(DELIVERY, { to: now - KEPT_MS });
    await records.saveAll(old.filter(({ finishedAt }) => finishedAt !== null).map(({ id }) => remove(DELIVERY, id)));
  }

  async #measure(now: number): Promise<void> {
    const { waiting, failing } = this.#metrics;
    const faults = await failingDestinations(this.#runtime.store.records, now);
    failing.reset();
    for (const { destination, mend } of faults) failing.set({ destination, mend: mend ?? "" }, 1);
    for (const { name } of this.#senders) waiting.set({ destination: name }, this.#waitingFor(name).length);
  }

  #waitingFor(name: string): Delivery[] {
    return [...this.#waiting.values()].filter(({ destination }) => destination === name);
  }

  jobs(): Job[] {
    const load = onRecordChanges(this.#runtime.store.db, [DELIVERY], MINUTE_MS, async (now) => {
      await this.#load();
      await this.#dropOrphans(now);
    });
    const everyMs = this.#senders.length > 0 ? SECOND_MS : MINUTE_MS;

    return [
      { name: "outbox", everyMs, run: load },
      { name: "outbox-metrics", everyMs: 15 * SECOND_MS, run: (now) => this.#measure(now) },
      { name: "outbox-retention", everyMs: HOUR_MS, run: (now) => this.#prune(now) },
      ...this.#senders.map((sender) => this.#jobOf(sender)),
    ];
  }

  #jobOf(sender: Sender): Job {
    let pausedUntil = 0;
    return {
      name: `send:${sender.name}`,
      everyMs: sender.spacingMs,
      run: async (now) => {
        if (now < pausedUntil) return;
        const delivery = nextDue(this.#waitingFor(sender.name), now);
        const pauseMs = delivery ? await this.#attempt(sender, delivery, now) : await this.#poll(sender, now);
        if (pauseMs > 0) pausedUntil = this.#runtime.clock() + pauseMs;
      },
    };
  }

  /** Gives the time for which the destination wants nothing more, as `#attempt` does. */
  async #poll(sender: Sender, now: number): Promise<number> {
    try {
      await sender.poll?.(now);
      return 0;
    } catch (failure) {
      const mend = failure instanceof SetupError ? failure.mend : undefined;
      const fault = { destination: sender.name, error: describeFailure(failure) };
      this.#runtime.log.warn({ ...fault, mend }, "polling failed");
      if (mend) await this.#runtime.store.records.save(put(POLL_FAULT, { ...fault, mend, at: now }));
      return pauseAfter(failure);
    }
  }

  async #attempt(sender: Sender, due: Delivery, now: number): Promise<number> {
    const { clock, store } = this.#runtime;
    // An edit that is made twice does no harm.
    const release = due.isMinor ? [] : await claim(store.records, due, now);
    if (!release) return 0;
    // Another evaluator may have sent it since it was loaded.
    const stored = await store.records.get(DELIVERY, due.id);
    if (!stored || stored.finishedAt !== null || stored.dueAt > now) {
      await store.records.saveAll(release);
      await this.#load();
      return 0;
    }
    const delivery = begun(stored, now);
    await this.#save(delivery);
    const hasExpired = now >= (delivery.expiresAt ?? Number.POSITIVE_INFINITY);
    const sending = hasExpired
      ? Promise.reject(new RefusedError(`too old to send${stored.error ? `, after: ${stored.error}` : ""}`))
      : sender.send(delivery, now);
    const outcome = await sending.then(
      (changes) => ({ changes, ended: sent(delivery, clock()), pauseMs: 0 }),
      (failure) => ({ changes: [], ended: afterFailure(delivery, failure, clock()), pauseMs: pauseAfter(failure) }),
    );
    await this.#save(outcome.ended, [...outcome.changes, ...release]);
    this.#report(outcome.ended, stored);
    return outcome.pauseMs;
  }

  #save(delivery: Delivery, changes: readonly RecordChange[] = []): Promise<void> {
    return this.#inTurn(async () => {
      const hasEnded = delivery.finishedAt !== null;
      const change = hasEnded && delivery.isMinor ? remove(DELIVERY, delivery.id) : put(DELIVERY, delivery);
      await this.#runtime.store.records.save(change, ...changes);
      if (hasEnded) this.#waiting.delete(delivery.id);
      else this.#waiting.set(delivery.id, delivery);
    });
  }

  #report({ id, destination, reason, state, error, mend, isMinor }: Delivery, before: Delivery): void {
    this.#metrics.attempts.inc({ destination, state });
    // The same fault on every try would bury the rest of the log.
    if (error === before.error && state === before.state) return;
    const level = state === "sent" ? (isMinor ? "debug" : "info") : state === "pending" || isMinor ? "warn" : "error";
    const fields = { delivery: id, destination, reason, error: error ?? undefined, mend: mend ?? undefined };
    this.#runtime.log[level](fields, state === "pending" ? "delivery will be tried again" : `delivery ${state}`);
  }
}
