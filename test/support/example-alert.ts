import { type Alert, alertSchema } from "../../src/model/alert.ts";
import { iso } from "../../src/shared/time.ts";

export const START = Date.parse("2026-03-02T10:00:00Z");

export function anAlert(fields: Partial<Alert> = {}, now = START): Alert {
  const id = fields.id ?? "a1";
  return alertSchema.parse({
    id,
    incidentId: id,
    kind: "error_rate_anomaly",
    service: "default",
    environment: "default",
    tool: "grep",
    model: "model-a",
    errorClass: "Timeout",
    subject: null,
    severity: "warning",
    since: iso(now - 600_000),
    title: "grep times out on model-a: 6.1% of calls, usually 0.8%",
    summary: "74 of 1,213 calls in 52 sessions.",
    evidence: { failures: 74, calls: 1213, sessions: 52, baselineRate: 0.008 },
    suspects: [],
    deploy: null,
    groups: [],
    firedAt: iso(now),
    updatedAt: iso(now),
    resolvedAt: null,
    resolution: null,
    backfill: false,
    ...fields,
  });
}
