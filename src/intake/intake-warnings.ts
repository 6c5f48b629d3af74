import type { Logger } from "pino";
import { Counter, Gauge, type Registry } from "prom-client";
import type { Scope } from "../events/common.ts";
import { type ClockSkew, INTAKE_WARNING, type IntakeWarning, type NameKind } from "../model/intake-warning.ts";
import { type Clock, HOUR_MS, iso, SECOND_MS } from "../shared/time.ts";
import { put, type Records, remove } from "../store/records.ts";

/** After its last event. Senders give up resending a batch well within it. */
export const WARNING_KEPT_MS = HOUR_MS;

/** What intake had to change in events, for the metrics and the page. Processes share it through the store. */
export class IntakeWarnings {
  readonly #records: Records;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #moved: Counter<"service" | "environment" | "direction">;
  readonly #folded: Counter<"field">;
  readonly #known = new Map<string, IntakeWarning>();
  readonly #unsaved = new Map<string, IntakeWarning>();

  constructor(records: Records, { clock, log, metrics }: { clock: Clock; log: Logger; metrics: Registry }) {
    [this.#records, this.#clock, this.#log] = [records, clock, log];
    const registers = [metrics];
    this.#moved = new Counter({
      name: "toolnines_clock_corrected_events_total",
      help: "Events that were moved in time, since their sender's clock was ahead or behind",
      labelNames: ["service", "environment", "direction"],
      registers,
    });
    this.#folded = new Counter({
      name: "toolnines_folded_names_total",
      help: "Names in events that were counted as (other), past the limit on distinct names of their field",
      labelNames: ["field"],
      registers,
    });
    const recentSkews = (): ClockSkew[] => this.#skews();
    new Gauge({
      name: "toolnines_clock_skew_seconds",
      help: "The worst error of a sender's clock in the last hour; below 0 when it is behind",
      labelNames: ["service", "environment"],
      registers,
      collect() {
        this.reset();
        const worstLast = recentSkews().sort((a, b) => Math.abs(a.offsetMs) - Math.abs(b.offsetMs));
        for (const { service, environment, offsetMs } of worstLast)
          this.set({ service, environment }, offsetMs / SECOND_MS);
      },
    });
  }

  noteFolded(field: NameKind, count: number): IntakeWarning {
    const warning: IntakeWarning = { kind: "folded_names", field, lastAt: iso(this.#clock()) };
    this.#folded.inc({ field }, count);
    this.#note(warning);
    return warning;
  }

  /** A new offset is saved before its events are, so that a resend finds them after a restart too. */
  async noteSkew({ service, environment }: Scope, offsetMs: number, events: number): Promise<ClockSkew> {
    const isNew = !this.offsetsOf({ service, environment }).includes(offsetMs);
    const skew: ClockSkew = { kind: "clock_skew", service, environment, offsetMs, lastAt: iso(this.#clock()) };
    this.#moved.inc({ service, environment, direction: offsetMs > 0 ? "ahead" : "behind" }, events);
    this.#note(skew);
    // Behind Kafka, events are taken while the store is down.
    if (isNew) await this.#save().catch((err: unknown) => this.#log.warn({ err }, "a wrong clock was not recorded"));
    return skew;
  }

  hasSkews(): boolean {
    return this.#known.size > 0 && this.#skews().length > 0;
  }

  /** Those by which events that may yet be resent were moved. */
  offsetsOf({ service, environment }: Scope): number[] {
    return this.#skews()
      .filter((one) => one.service === service && one.environment === environment)
      .map(({ offsetMs }) => offsetMs);
  }

  /** Saves this process's warnings, and reads those of the others. */
  async exchange(): Promise<void> {
    await this.#save();
    await this.load();
    const old = [...this.#known].filter(([, { lastAt }]) => this.#clock() - Date.parse(lastAt) > WARNING_KEPT_MS);
    await this.#records.saveAll(old.map(([id]) => remove(INTAKE_WARNING, id)));
  }

  async load(): Promise<void> {
    const stored = await this.#records.list(INTAKE_WARNING);
    this.#known.clear();
    for (const one of [...stored, ...this.#unsaved.values()]) this.#known.set(INTAKE_WARNING.id(one), one);
  }

  #skews(): ClockSkew[] {
    const from = iso(this.#clock() - WARNING_KEPT_MS);
    return [...this.#known.values()].filter((one): one is ClockSkew => one.kind === "clock_skew" && one.lastAt > from);
  }

  #note(warning: IntakeWarning): void {
    const id = INTAKE_WARNING.id(warning);
    this.#known.set(id, warning);
    this.#unsaved.set(id, warning);
  }

  async #save(): Promise<void> {
    const saving = [...this.#unsaved];
    await this.#records.saveAll(saving.map(([, warning]) => put(INTAKE_WARNING, warning)));
    for (const [id, warning] of saving) if (this.#unsaved.get(id) === warning) this.#unsaved.delete(id);
  }
}
