import type { Delivery } from "../../model/delivery.ts";
import type { Absence, Issue } from "../../model/repair.ts";

export type IssueState = Pick<Issue, "state" | "closedAt">;
/** An issue where it is now, which need not be where it was asked for. */
export type FoundIssue = Omit<Issue, "repairId" | "tracker" | "filedUrl" | "absence">;
export type IssueLookup = FoundIssue | { absence: Absence };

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
  file(draft: Draft, delivery: Delivery): Promise<FoundIssue>;
  /** The only call that follows an issue that has moved, so it comes before each write. */
  lookUp(issue: Issue): Promise<IssueLookup>;
  comment(issue: Issue, text: string, delivery: Delivery): Promise<void>;
  /** Absent where our part of the text cannot be told from what people have added. */
  rewrite?(issue: Issue, body: string): Promise<void>;
  reopen(issue: Issue): Promise<void>;
  /** Of these issues of one project, those that it still holds and that have changed since then, by their `ref`. */
  changed(project: string, issues: readonly Issue[], since: number): Promise<Map<string, IssueLookup>>;
  /** Checks the access to a project without writing to it, and says what it found. */
  test(project: string): Promise<string>;
}

/** Trackers ignore case in a project's name, so the settings' spelling stays unless the project is another. */
export const projectNamed = (found: string | undefined, known: string): string =>
  found === undefined || found.toLowerCase() === known.toLowerCase() ? known : found;
