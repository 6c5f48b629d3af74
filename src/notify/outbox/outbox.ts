import { Counter } from "prom-client";
import type { Job } from "../../service/job.ts";
import type { Runtime } from "../../service/runtime.ts";
import { serial } from "../../shared/serial.ts";
import { put, type RecordChange, remove } from "../../store/records.ts";
import { afterFailure, begun, nextDue, pauseAfter, sent } from "./attempts.ts";
import { DELIVERY, type Delivery } from "./delivery.ts";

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

const ATTEMPTS_METRIC = "toolnines_delivery_attempts_total";

/**
 * Everything that leaves the service is saved as a delivery first, and sent from here at least once. Each
 * destination has a job of its own, so a slow one holds up no other.
 */
export class Outbox {
  readonly #runtime: Runtime;
  readonly #senders: readonly Sender[];
  readonly #attempts: Counter;
  /** Keeps a load from bringing back what a send has just ended. */
  readonly #inTurn = serial();
  #waiting = new Map<string, Delivery>();
  #hasLoaded = false;

  constructor(runtime: Runtime, senders: readonly Sender[]) {
    this.#runtime = runtime;
    this.#senders = senders;
    this.#attempts =
      (runtime.metrics.getSingleMetric(ATTEMPTS_METRIC) as Counter | undefined) ??
      new Counter({
        name: ATTEMPTS_METRIC,
        help: "Tries to deliver, by the state that they left the delivery in",
        labelNames: ["destination", "state"],
        registers: [runtime.metrics],
      });
  }

  /** Takes up the deliveries that have been saved, and gives back all that wait. */
  load(): Promise<Delivery[]> {
    return this.#inTurn(async () => {
      const waiting = await this.#runtime.store.records.list(DELIVERY, { activeOnly: true });
      // Mending a token takes a restart, so what was blocked is tried again at once.
      const freed = waiting
        .filter((delivery) => !this.#hasLoaded && delivery.state === "blocked" && this.#isOurs(delivery))
        .map((delivery) => ({ ...delivery, dueAt: 0 }));
      await this.#runtime.store.records.saveAll(freed.map((delivery) => put(DELIVERY, delivery)));
      this.#waiting = new Map([...waiting, ...freed].map((delivery) => [delivery.id, delivery]));
      this.#hasLoaded = true;
      return waiting;
    });
  }

  jobs(): Job[] {
    return this.#senders.map((sender) => {
      let pausedUntil = 0;
      return {
        name: `send:${sender.name}`,
        everyMs: sender.spacingMs,
        run: async (now) => {
          if (now < pausedUntil) return;
          const own = [...this.#waiting.values()].filter(({ destination }) => destination === sender.name);
          const delivery = nextDue(own, now);
          if (delivery) pausedUntil = await this.#attempt(sender, delivery.id, now);
          else await sender.poll?.(now);
        },
      };
    });
  }

  #isOurs({ destination }: Delivery): boolean {
    return this.#senders.some(({ name }) => name === destination);
  }

  /** Gives the time before which the destination wants nothing more. */
  async #attempt(sender: Sender, id: string, now: number): Promise<number> {
    const { clock, store } = this.#runtime;
    // Another evaluator may have sent it, or be sending it, since it was loaded.
    const stored = await store.records.get(DELIVERY, id);
    if (!stored || stored.finishedAt !== null || stored.dueAt > now) {
      await this.load();
      return 0;
    }
    const delivery = begun(stored, now);
    await this.#save(delivery);
    const outcome = await sender.send(delivery, now).then(
      (changes) => ({ changes, ended: sent(delivery, clock()), pauseMs: 0 }),
      (failure) => ({ changes: [], ended: afterFailure(delivery, failure, clock()), pauseMs: pauseAfter(failure) }),
    );
    await this.#save(outcome.ended, outcome.changes);
    this.#report(outcome.ended, stored);
    return outcome.pauseMs > 0 ? clock() + outcome.pauseMs : 0;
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
    this.#attempts.inc({ destination, state });
    // The same fault on every try would bury the rest of the log.
    if (error === before.error && state === before.state) return;
    const level = state === "sent" ? (isMinor ? "debug" : "info") : state === "pending" || isMinor ? "warn" : "error";
    const fields = { delivery: id, destination, reason, error: error ?? undefined, mend: mend ?? undefined };
    this.#runtime.log[level](fields, state === "pending" ? "delivery will be tried again" : `delivery ${state}`);
  }
}
