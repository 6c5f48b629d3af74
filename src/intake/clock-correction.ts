import { warningText } from "../model/intake-warning.ts";
import { groupBy } from "../shared/group-by.ts";
import { HOUR_MS } from "../shared/time.ts";
import type { RowHead } from "../store/blocks.ts";
import type { Database } from "../store/database.ts";
import type { Refusal } from "../store/rows.ts";
import { storedTimes } from "../store/stored-times.ts";
import { ClockOffsets, MAX_AHEAD_MS, MIN_SUSPECT_LAG_MS } from "./clock-offsets.ts";
import type { IntakeWarnings } from "./intake-warnings.ts";

/** Who sent a request of live events. */
export interface Sender {
  address: string;
  /** When it left, by the sender's clock. With it, a wrong clock is known from the first request. */
  sentAt?: number | undefined;
}

/** A remark on an accepted event, by its place in the request. */
export type Warning = Refusal;

const VERY_LATE_MS = HOUR_MS;
/** A single late batch cannot be told from a clock that is behind. */
export const VERY_LATE =
  "time: over an hour old on arrival, and stored at that time, so it may alert nobody. " +
  "If the sender's clock is behind, set it. Send history with ?import=backfill";

/** Moves the events of a sender whose clock is wrong to the time at which they happened. */
export class ClockCorrection {
  readonly #db: Database;
  readonly #warnings: IntakeWarnings;
  readonly #offsets = new ClockOffsets();

  constructor(db: Database, warnings: IntakeWarnings) {
    this.#db = db;
    this.#warnings = warnings;
  }

  /** Quick, since nearly every request is on time. */
  mayBeNeeded(times: { earliest: number; latest: number }, { sentAt }: Sender, now: number): boolean {
    if (sentAt === undefined ? this.#warnings.hasSkews() : Math.abs(sentAt - now) > MAX_AHEAD_MS) return true;
    return times.latest > now + MAX_AHEAD_MS || (sentAt === undefined && times.earliest <= now - MIN_SUSPECT_LAG_MS);
  }

  /** Changes the rows' times. `now` is when they arrived. */
  async correct(rows: readonly RowHead[], { address, sentAt }: Sender, now: number): Promise<Warning[]> {
    const warnings: Warning[] = [];
    // An event that came without a time has ours.
    const timed = rows.filter(({ time }) => time !== now);
    for (const own of groupBy(timed, ({ service, environment }) => [service, environment])) {
      const { service, environment } = own[0];
      const sender = JSON.stringify([address, service, environment]);
      const inUse = this.#warnings.offsetsOf({ service, environment });
      const clocks = byClock(own, now, sentAt).map((clock) => ({
        ...clock,
        offsetMs: this.#offsets.offsetOf({ sender, newest: clock.newest, sentAt, now }, inUse),
      }));
      // An event's minute is part of its key in the store, so a resend must get the time of its first copy.
      const offsets = [...new Set([0, ...inUse, ...clocks.map(({ offsetMs }) => offsetMs)])];
      const stored = offsets.length > 1 ? await this.#storedTimes(own, offsets) : new Map<RowHead, number>();

      for (const { rows: its, newest, offsetMs } of clocks) {
        const fresh = its.filter((row) => !stored.has(row));
        const index = fresh[0]?.eventIndex ?? 0;
        for (const row of its) row.time = stored.get(row) ?? row.time - offsetMs;
        if (fresh.length === 0) continue;
        if (offsetMs !== 0) {
          const skew = await this.#warnings.noteSkew({ service, environment }, offsetMs, fresh.length);
          warnings.push({ index, reason: warningText(skew) });
        } else if (sentAt === undefined && now - newest > VERY_LATE_MS && clocks[0]?.newest === newest) {
          warnings.push({ index, reason: VERY_LATE });
        }
      }
    }
    return warnings;
  }

  #storedTimes(rows: readonly RowHead[], offsets: readonly number[]): Promise<Map<RowHead, number>> {
    // Behind Kafka, events are taken while the store is down. A prompt resend gets the same offset even so.
    return storedTimes(this.#db, rows, offsets).catch(() => new Map());
  }
}

/**
 * A collector's request may hold the events of several machines. A session has one clock, and sessions whose newest
 * events are close together are taken to share theirs. The newest come first.
 */
function byClock(rows: readonly RowHead[], now: number, sentAt = now): { newest: number; rows: RowHead[] }[] {
  const isOneClock = Math.abs(sentAt - now) > MAX_AHEAD_MS;
  const isAhead = (time: number): boolean => time > now + MAX_AHEAD_MS;
  const sessions = groupBy(rows, ({ sessionId }) => sessionId)
    .map((own) => ({ own, newest: own.reduce((newest, { time }) => Math.max(newest, time), 0) }))
    .sort((a, b) => b.newest - a.newest);
  const clocks: { newest: number; rows: RowHead[] }[] = [];
  let previous = Number.POSITIVE_INFINITY;
  for (const { own, newest } of sessions) {
    const isApart = previous - newest >= MIN_SUSPECT_LAG_MS || isAhead(previous) !== isAhead(newest);
    if (clocks.length === 0 || (isApart && !isOneClock)) clocks.push({ newest, rows: [] });
    for (const row of own) clocks.at(-1)?.rows.push(row);
    previous = newest;
  }
  return clocks;
}
