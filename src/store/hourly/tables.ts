import { CHECK_HOURS } from "./check-hours.ts";
import { FAILURE_HOURS } from "./failure-hours.ts";
import { LABEL_HOURS } from "./label-hours.ts";
import { MODEL_CALL_HOURS } from "./model-call-hours.ts";
import { SESSION_HOURS } from "./session-hours.ts";
import type { HourlyTotals } from "./totals.ts";

export const HOURLY_TOTALS: readonly HourlyTotals[] = [
  MODEL_CALL_HOURS,
  CHECK_HOURS,
  FAILURE_HOURS,
  SESSION_HOURS,
  LABEL_HOURS,
];
