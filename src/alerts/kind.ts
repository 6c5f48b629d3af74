import type { z } from "zod";
import type { MinuteDetector, OpenProblems } from "../detect/detector.ts";
import type { FoundProblem, ScopedProblem } from "../detect/problem.ts";
import type { CommonSettings } from "../detect/settings.ts";
import type { InsightSource } from "../insights/insight-source.ts";
import type { Finding, Measure, Severity } from "../model/alert.ts";
import type { IncidentRules } from "../model/incident.ts";
import type { ReasoningSettings } from "../reasoning/settings.ts";
import type { ReleaseSettings } from "../releases/settings.ts";
import type { TimeRange } from "../shared/time.ts";
import type { CallSelection, StoredDeploy } from "../store/alert-evidence.ts";
import type { Database } from "../store/database.ts";

/** All that is particular to one kind of alert. Each is a file in kinds/, and a line in the list there. */
export interface AlertKind<Settings = CommonSettings, Details = unknown> {
  /** Stored in its alerts, and matched by silences, routes and `detection.severities`. */
  name: string;
  /** Unless `detection.severities` gives another. */
  severity: Severity;
  /** What its alerts are about, which decides their chart and how a repair is verified. */
  measure: Measure;
  /** Its own settings under `detection`, each with a default. */
  settings?: z.ZodRawShape;
  detector: MinuteDetector<unknown, OpenProblems, Settings> | StoreDetector<Settings, Details>;
  /** The calls that a problem is about. Its counts, suspects and error groups are worked out from them. */
  selectCalls?(problem: ScopedProblem, settings: Settings): CallSelection & { usualRate?: number };
  /** When one model has all the failures, the problem is described again with that `model`, so its rate is that model's. */
  narrowsToModel?: boolean;
  describe(facts: Facts<Settings, Details>): Description | Promise<Description>;
  /** Why it ended, when its problem has recovered. "It is back to normal." unless given. */
  recoveredText?: string;
  incident?: IncidentRules;
  /** What tells its repair from others, where that is not its own kind and subject. */
  repairedAs?(alert: Finding): Pick<Finding, "kind" | "subject">;
}

/** The common settings, with a kind's own. */
export type KindSettings<Shape extends z.ZodRawShape> = CommonSettings & z.output<z.ZodObject<Shape>>;

/** Finds problems by querying the store, where the counts of each minute's tool calls are not enough. */
export interface StoreDetector<Settings = CommonSettings, Details = unknown> {
  everyMs: number;
  /** It reads history in advance, so a replay can ask it at every step and not only at a few hundred. */
  readsAhead?: boolean;
  /** Called once for each live evaluator and each replay. */
  start(dependencies: DetectorDependencies, settings: Settings): ProblemQuery<Details>;
}

/** What a detector that queries the store may use. */
export interface DetectorDependencies extends InsightSource {
  config: InsightSource["config"] & ReasoningSettings & ReleaseSettings;
}

export interface ProblemQuery<Details = unknown> {
  /** Every problem that stands at `now`, from events before then. One that is no longer listed has ended. */
  find(now: number): Promise<FoundProblem<Details>[]>;
  /** The event time in which it could find anything, so that a replay skips the rest. Undefined if there is none. */
  span?(): Promise<TimeRange | undefined>;
}

/** What an alert's words are made from. The counts are for `from` to `to`. */
export interface Facts<Settings = CommonSettings, Details = unknown>
  extends TimeRange,
    Pick<Finding, "evidence" | "suspects" | "deploy" | "groups"> {
  problem: ScopedProblem & { details: Details };
  /** With or without a failure. */
  allSessions: number;
  /** Later than `to` if the problem has not looked bad lately. */
  now: number;
  /** The counts from a time up to now. */
  countFrom(from: number): Promise<TimeRange & Pick<Facts, "evidence" | "allSessions">>;
  /** The latest first. */
  deploys: readonly StoredDeploy[];
  settings: Settings;
  db: Database;
}

/** A title, and whatever the kind knows better than the facts. The summary gives the counts and the suspects. */
export interface Description
  extends Pick<Finding, "title">,
    Partial<Pick<Finding, "summary" | "tool" | "model" | "groups" | "evidence" | "suspects" | "deploy">> {
  /** Raises a warning to critical. Any other severity in the settings is left as it is. */
  isCritical?: boolean;
}
