import { alertSettings, detectionSettingsOf } from "../../src/alerts/settings.ts";
import { newProblem } from "../../src/detect/problem.ts";
import { openAlert } from "../../src/model/alert-lifecycle.ts";
import { iso, MINUTE_MS } from "../../src/shared/time.ts";

export const minute = (number: number) => Date.UTC(2026, 2, 2) + number * MINUTE_MS;

export const settingsWith = (detection = {}) =>
  detectionSettingsOf({ detection: alertSettings.detection.parse(detection), expectedClasses: {} });

const WHERE = {
  kind: "error_rate_anomaly",
  service: "default",
  environment: "default",
  tool: "grep",
  model: null,
  errorClass: "Timeout",
  subject: null,
};

export const finding = (changes = {}) => ({
  ...WHERE,
  severity: "warning" as const,
  since: iso(minute(0)),
  title: "grep times out",
  summary: "",
  evidence: { failures: 10, calls: 100, sessions: 8, baselineRate: 0.01 },
  suspects: [],
  deploy: null,
  groups: [],
  backfill: false,
  ...changes,
});

/** It began at minute 0 and fired at minute 5. */
export const alert = (changes = {}) => ({ ...openAlert(changes.id ?? "a", finding(), minute(5)), ...changes });

/** The problem of `alert()`. */
export const problem = (changes = {}) => ({
  ...newProblem({ since: minute(0), firedAt: minute(5) }),
  ...WHERE,
  id: "a",
  isBackfill: false,
  ...changes,
});
