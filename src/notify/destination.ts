import type { AlertView } from "../alerts/view.ts";
import type { Sweep } from "../repair/sweep/sweep-record.ts";
import type { RepairView } from "../repair/view.ts";
import type { Runtime } from "../service/runtime.ts";
import type { RecordChange } from "../store/records.ts";
import type { Delivery } from "./outbox/delivery.ts";
import type { Thread } from "./thread.ts";

export type NewsReason = "opened" | "reopened" | "escalated" | "joined" | "acknowledged" | "reminder" | "resolved";
/** `refresh` and `picture` tell nothing new; `repair` is news of an alert's repair. */
export type Reason = NewsReason | "refresh" | "picture" | "repair";

/** A thread as it stands at the moment of sending. */
export interface Notice {
  reason: Reason;
  thread: Thread;
  /** The most prominent first. */
  alerts: [AlertView, ...AlertView[]];
  repairs: RepairView[];
}

/** How a type of destination wants to be told. */
export interface Manner {
  reasons: readonly Reason[];
  /** People read it, so a storm of threads becomes one. */
  isChat: boolean;
  /** Refresh it this often while an alert fires, whether or not anything has changed. */
  keepAliveMs?: number;
}

export interface Sending {
  runtime: Runtime;
  delivery: Delivery;
  now: number;
}

export interface Destination extends Manner {
  name: string;
  spacingMs: number;
  /** News that calls for someone's attention, which is dropped if the alert has ended by the time it can leave. */
  onlyWhileFiring?: readonly Reason[];
  send(notice: Notice, sending: Sending): Promise<RecordChange[]>;
  /** Absent for one that only pages. */
  sendSweep?(sweep: Sweep, sending: Sending): Promise<void>;
  /** Sends a trial message, and says what it sent. It throws what `send` would. */
  test(now: number): Promise<string>;
}
