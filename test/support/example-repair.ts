import type { Issue, Repair } from "../../src/model/repair.ts";
import { newRepair } from "../../src/model/repair-lifecycle.ts";
import { START } from "./example-alert.ts";

export function aRepair(fields: Partial<Repair> = {}): Repair {
  const scope = { service: "default", environment: "default", tool: "edit_file", model: null };
  const problem = { id: "g1", kind: "error_group", ...scope, errorClass: "Unknown", title: "edit_file: it throws" };
  return { ...newRepair({ problem, since: START }, "alert", "Opened by an alert.", START), ...fields };
}

export function anIssue(fields: Partial<Issue> = {}): Issue {
  const place = { tracker: "github", project: "acme/harness", ref: "1", key: "acme/harness#1" } as const;
  return { repairId: "g1", ...place, url: "https://github.example/1", state: "open", closedAt: null, ...fields };
}
