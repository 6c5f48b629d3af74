import { floorTo, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { readTraffic } from "../store/traffic.ts";
import type { TrafficRows } from "../store/traffic-rows.ts";

/** The minutes that still wait for late events. One that is over is read again only after it has had such an event. */
export class UnsettledTraffic {
  readonly #db: Database;
  /** They follow one another without a gap. */
  #kept: (TimeRange & { spans: TrafficRows[] })[] = [];

  constructor(db: Database) {
    this.#db = db;
  }

  /** It may give some minutes before `from` too. `changedFrom` is the earliest time of a call written since the last read. */
  async read({ from, to }: TimeRange, changedFrom: number): Promise<TrafficRows[]> {
    const read = async (range: TimeRange): Promise<TrafficRows[]> =>
      range.from < range.to ? readTraffic(this.#db, range, { withLatencies: false }) : [];
    this.#kept = this.#kept.filter((one) => one.to > from && one.to <= Math.min(changedFrom, to));
    const whole = { from: this.#kept.at(-1)?.to ?? from, to: floorTo(to, MINUTE_MS) };
    if (whole.from < whole.to) this.#kept.push({ ...whole, spans: await read(whole) });
    return [...this.#kept.flatMap(({ spans }) => spans), ...(await read({ from: Math.max(from, whole.to), to }))];
  }
}
