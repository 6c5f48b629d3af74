import type { Delivery } from "../../model/delivery.ts";
import type { Issue } from "../../model/repair.ts";

export type IssueState = Pick<Issue, "state" | "closedAt">;
export type FiledIssue = Omit<Issue, "repairId" | "tracker" | "project">;

export interface Draft {
  repairId: string;
  /** A repository, or a team's key. */
  project: string;
  title: string;
  body: string;
  isUrgent: boolean;
}

/** Every write may be tried again after its answer was lost, and must then not happen twice. */
export interface Tracker {
  file(draft: Draft, delivery: Delivery): Promise<FiledIssue>;
  comment(issue: Issue, text: string, delivery: Delivery): Promise<void>;
  /** Absent where our part of the text cannot be told from what people have added. */
  rewrite?(issue: Issue, body: string): Promise<void>;
  stateOf(issue: Issue): Promise<IssueState>;
  reopen(issue: Issue): Promise<void>;
  /** Of these issues of one project, at least those that have changed since then, by their `ref`. */
  changed(project: string, issues: readonly Issue[], since: number): Promise<Map<string, IssueState>>;
  /** Checks the access to a project without writing to it, and says what it found. */
  test(project: string): Promise<string>;
}

/** The issue has been deleted, which is as clear a no as "not planned". */
export class IssueGoneError extends Error {}
