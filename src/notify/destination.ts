import type { Logger } from "pino";
import type { z } from "zod";
import type { AlertView } from "../alerts/view.ts";
import type { Delivery } from "../model/delivery.ts";
import type { Site } from "../model/links.ts";
import type { Sweep } from "../model/sweep.ts";
import type { RepairView } from "../repair/view.ts";
import type { RecordChange } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import type { SlackSettings } from "./slack/settings.ts";
import type { Thread } from "./thread.ts";

export const UPDATE_REASONS = [
  "opened",
  "reopened",
  "escalated",
  "joined",
  "acknowledged",
  "reminder",
  "resolved",
] as const;
export type UpdateReason = (typeof UPDATE_REASONS)[number];
/** `refresh` and `picture` edit what was sent; `repair` is an update on an alert's repair. */
export type Reason = UpdateReason | "refresh" | "picture" | "repair";

export const TEST_TITLE = "A test from toolnines. Nothing is wrong.";

/** A thread as it stands at the moment of sending. */
export interface Notice {
  reason: Reason;
  thread: Thread;
  /** The highest priority first. */
  alerts: [AlertView, ...AlertView[]];
  repairs: RepairView[];
}

export interface SendContext extends Site {
  delivery: Delivery;
  now: number;
  /** Whether a repair can be filed as an issue. */
  hasTracker: boolean;
  store: Pick<Store, "db" | "records">;
  log: Logger;
}

/** When a destination is to be notified. */
export interface NotifyPolicy {
  reasons: readonly Reason[];
  /** People read it, so the threads of a storm become one. */
  isChat?: boolean;
  /** Refresh it this often while an alert fires, whether or not anything has changed. */
  keepAliveMs?: number;
}

export interface Destination extends NotifyPolicy {
  name: string;
  /** The pause between sends, which keeps within its rate limit. */
  spacingMs: number;
  /** Reasons that call for someone's attention. They are dropped if the alert has ended by the time they can be sent. */
  onlyWhileFiring?: readonly Reason[];
  /** Throws the errors of outbox/send-errors.ts. What it gives back is saved together with the delivery's end. */
  send(notice: Notice, context: SendContext): Promise<RecordChange[]>;
  /** Absent for one that only pages. */
  sendSweep?(sweep: Sweep, context: SendContext): Promise<void>;
  /** Sends a test message, and says what it sent. It throws what `send` would. */
  test(now: number): Promise<string>;
}

/** Each type has one destination that is named after it, and set up under `notify.TYPE`. Users can add more. */
export interface DestinationType<Fields extends z.ZodRawShape = z.ZodRawShape> {
  type: string;
  fields: Fields;
  /** The variable that gives each field of `notify.TYPE`, without its TOOLNINES_ prefix. */
  variables?: Record<string, string>;
  /** For a type that is set up under `notify.slack`, and has no section of its own. */
  fromSlackSection?(slack: SlackSettings): object | undefined;
  /** It wakes someone, so the default routes send it critical alerts only. */
  isPager?: boolean;
  create(settings: z.output<z.ZodObject<Fields>>, slack: SlackSettings): Omit<Destination, "name">;
}

/** Types the settings that `create` gets by the `fields`. */
export const defineDestination = <Fields extends z.ZodRawShape>(type: DestinationType<Fields>): DestinationType => type;
