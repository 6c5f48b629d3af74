import { type Failures, FORGOTTEN_AFTER_MS, type Minute, type MinuteDetector } from "../../detect/detector.ts";
import { evidenceOfRise } from "../../detect/evidence.ts";
import { advanceOnsets, bunchingOf, type Onset, strongestOnset } from "../../detect/onset.ts";
import { newProblem } from "../../detect/problem.ts";
import { type Recovering, trackRecovery } from "../../detect/recovery.ts";
import { settingsForTool } from "../../detect/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { formatPercent } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind } from "../kind.ts";
import { failureRate, symptomText } from "../wording.ts";

/** Multiples of the threshold that are looked for. The first finds, in time, any rate over 1.1 times it. */
const FACTORS = [1.2, 3, 15];
/** A tool just under its threshold is wrongly said to be over it about once in 10,000 of its failures. */
const EVIDENCE = 7;
/** An alert ends when the rate is more like half the threshold than one and a half times it. */
const BACK = { share: 0.5, factor: 3 };
/** An error with less of a tool's Unknown failures may be one form of a message that varies. */
const CAUSE_SHARE = 0.2;
const MAX_GROUPS_COUNTED = 1000;

/** A tool's own has no subject. That of an error which breaches the limit later, and by itself, has its group's id. */
interface Breach extends Recovering {
  /** The errors that a tool's breach fired for, the rate of all its others then, and those that are rising now. */
  causes?: { groupIds: string[]; otherRate: number; onsets: Map<string, Onset[]> };
}

interface Current {
  onsets: Map<string, Onset[]>;
  /** For each tool with onsets, its failures by group since they began. */
  groups?: Map<string, Map<string, number>>;
  open: Breach[];
}

interface ToolMinute {
  calls: number;
  failures: Failures[];
}

const detector: MinuteDetector<null, Current> = {
  checkpointKey: "unknownRate",
  runsProvisionally: true,
  start: () => ({ learned: null, current: { onsets: new Map(), open: [] } }),
  step(_learned, current, minute, { settings }) {
    current.groups ??= new Map();
    const { onsets, groups, open } = current;
    const end = minute.start + MINUTE_MS;
    if (end % HOUR_MS === 0) {
      for (const [tool, own] of onsets)
        if (own.every(({ since }) => end - since > FORGOTTEN_AFTER_MS)) onsets.delete(tool);
    }
    const tools = observeTools(minute);
    const before = new Map<string | null, Breach[]>();
    for (const problem of open) {
      entryOf(before, problem.tool, () => []).push(problem);
      const { calls, failures: all } = tools.get(problem.tool ?? "") ?? { calls: 0, failures: [] };
      const failures = problem.subject === null ? all : all.filter(({ groupId }) => groupId === problem.subject);
      problem.usual = settingsForTool(settings, problem.tool).unknownRate;
      const expected = calls * problem.usual * BACK.share;
      const reason = trackRecovery(problem, { expected, failures }, BACK.factor, end);
      if (reason) problem.end = { time: end, reason };
    }

    for (const [tool, { calls, failures: all }] of tools) {
      if (all.length === 0 && !onsets.has(tool) && !before.has(tool)) continue;
      const own = before.get(tool) ?? [];
      const failures = all.filter(({ groupId }) => !own.some(({ subject }) => subject === groupId));
      const ofTool = own.find(({ subject }) => subject === null);
      if (ofTool) {
        open.push(...newCauses(ofTool, { calls, failures }, end));
        continue;
      }
      const threshold = settingsForTool(settings, tool).unknownRate;
      const { rising, onset } = testRate(onsets.get(tool) ?? [], { calls, failures }, threshold, end);
      const counts = countByGroup(failures, groups.get(tool));
      onsets.delete(tool);
      if (onset) open.push({ ...breach(tool, null, threshold, onset, end), causes: causesOf(counts, onset) });
      else if (rising.length > 0) {
        onsets.set(tool, rising);
        groups.set(tool, counts);
      }
    }
    for (const tool of groups.keys()) if (!onsets.has(tool)) groups.delete(tool);
  },
};

/** A tool's Unknown rate against a fixed threshold. It needs no history. */
export const unknownErrorRate: AlertKind = {
  name: "unknown_error_rate",
  severity: "critical",
  measure: "failures",
  detector,
  narrowsToModel: true,
  selectCalls: ({ tool, model, subject }) => ({
    tool,
    model,
    failed: subject === null ? { classes: [UNKNOWN] } : { groupId: subject },
  }),
  describe(facts) {
    const { tool, model, subject, usual } = facts.problem;
    const where = model === null ? "" : ` on ${model}`;
    const another = `${tool} fails with another Unknown error${where}: ${formatPercent(failureRate(facts))} of calls`;
    return { title: `${subject === null ? symptomText(facts) : another}, over the limit of ${formatPercent(usual)}` };
  },
  recoveredText: "The rate is back under the limit.",
};

function observeTools({ pairs }: Minute): Map<string, ToolMinute> {
  const tools = new Map<string, ToolMinute>();
  for (const { tool, calls, failures } of pairs) {
    const observation = entryOf(tools, tool, () => ({ calls: 0, failures: [] }));
    observation.calls += calls;
    for (const one of failures) if (one.errorClass === UNKNOWN) observation.failures.push(one);
  }
  return tools;
}

/** The onsets after this minute, and the one that proves a rate over `limit`, if any does. */
function testRate(before: readonly Onset[], { calls, failures }: ToolMinute, limit: number, end: number) {
  const rising = advanceOnsets(
    before,
    FACTORS,
    { calls, failures, expected: calls * limit, doubt: 0 },
    end - MINUTE_MS,
  );
  const { onset, evidence = 0 } = strongestOnset(rising, evidenceOfRise) ?? {};
  return { rising, onset: evidence >= EVIDENCE ? onset : undefined };
}

function countByGroup(failures: readonly Failures[], counts = new Map<string, number>()): Map<string, number> {
  for (const { groupId, count } of failures) {
    const key = counts.has(groupId) || counts.size < MAX_GROUPS_COUNTED ? groupId : "";
    counts.set(key, (counts.get(key) ?? 0) + count);
  }
  return counts;
}

function leadingGroups(counts: ReadonlyMap<string, number>): { groupId: string; share: number }[] {
  const total = sumOf([...counts.values()], (count) => count);
  return [...counts]
    .map(([groupId, count]) => ({ groupId, share: count / total }))
    .filter(({ groupId, share }) => groupId !== "" && share >= CAUSE_SHARE);
}

function causesOf(counts: ReadonlyMap<string, number>, { spread, calls }: Onset): Breach["causes"] {
  const leading = leadingGroups(counts);
  const otherRate = ((1 - sumOf(leading, ({ share }) => share)) * spread.failures) / calls;
  return { groupIds: leading.map(({ groupId }) => groupId), otherRate, onsets: new Map() };
}

/**
 * A tool that is over its limit cannot go over it again, so a second bug there would page nobody. It gets an alert once
 * it adds the limit by itself to the scattered errors that there were, which may since have been merged into one.
 */
function newCauses({ tool, usual, causes }: Breach, { calls, failures }: ToolMinute, end: number): Breach[] {
  if (!causes || tool === null) return [];
  const { groupIds, otherRate, onsets } = causes;
  const leading = leadingGroups(countByGroup(failures)).map(({ groupId }) => groupId);
  return [...new Set([...onsets.keys(), ...leading])].flatMap((groupId) => {
    if (groupIds.includes(groupId)) return [];
    const own = { calls, failures: failures.filter((one) => one.groupId === groupId) };
    const { rising, onset } = testRate(onsets.get(groupId) ?? [], own, usual + otherRate, end);
    onsets.delete(groupId);
    if (onset) return [breach(tool, groupId, usual, onset, end)];
    if (rising.length > 0) onsets.set(groupId, rising);
    return [];
  });
}

function breach(tool: string, subject: string | null, threshold: number, onset: Onset, firedAt: number): Breach {
  return {
    ...newProblem({ tool, errorClass: UNKNOWN, subject, since: onset.since, firedAt, usual: threshold }),
    recovery: 0,
    bunching: bunchingOf(onset),
    lastFailureAt: firedAt,
  };
}
