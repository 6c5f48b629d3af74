import { DAY_MS } from "../../shared/time.ts";
import type { Exposure } from "../../store/insights/exposure.ts";

/** A look reads all of an experiment's traffic, and its answer moves only as that grows. */
const GROWTH_BETWEEN_LOOKS = 1.25;
const MAX_BETWEEN_LOOKS_MS = DAY_MS;
/** Thirty units a side cannot have come in fewer. */
const MIN_EVENTS = 60;

export interface Look {
  /** The start of the last step that it takes in. */
  step: number;
  events: number;
}

/** The latest look for harm that is due. It goes by event time alone, so a replay looks when the live service did. */
export function dueLook(steps: Exposure["steps"], now: number): Look | undefined {
  let look: Look | undefined;
  let events = 0;
  for (const [step, count] of steps) {
    if (step >= now) break;
    events += count;
    const isDue = look
      ? events >= look.events * GROWTH_BETWEEN_LOOKS || step - look.step >= MAX_BETWEEN_LOOKS_MS
      : events >= MIN_EVENTS;
    if (isDue) look = { step, events };
  }
  return look;
}
