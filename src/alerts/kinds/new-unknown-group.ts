import { z } from "zod";
import { type Failures, FORGOTTEN_AFTER_MS, type MinuteDetector } from "../../detect/detector.ts";
import { watchedMs } from "../../detect/downtime.ts";
import { IDLE_MS, isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { truncate } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";

const settings = {
  newGroupSessions: z.int().min(1).max(100).default(3).describe("Sessions that a new Unknown error must hit"),
};
type Settings = KindSettings<typeof settings>;

/** At first every error is new, so those of the first six hours of traffic are taken as known. */
const WARM_UP_MINUTES = 6 * 60;
/** An error that takes longer than this to reach a few sessions is rare rather than new. */
const NEW_FOR_MS = DAY_MS;
/** The chance that an error which was always this frequent would have stayed unseen for so many calls. */
const MAX_CHANCE = 0.003;

interface Learned {
  minutesOfTraffic: number;
  lastSeen: Map<string, number>;
}

interface Current {
  candidates: Map<string, { since: number; callsBefore: number; sessions: number[] }>;
  /** Of all tools, since the first. */
  calls: number;
  open: Problem[];
}

const detector: MinuteDetector<Learned, Current, Settings> = {
  checkpointKey: "newGroup",
  runsProvisionally: true,
  start: () => ({
    learned: { minutesOfTraffic: 0, lastSeen: new Map() },
    current: { candidates: new Map(), calls: 0, open: [] },
  }),
  step(learned, current, { start, pairs }, { settings, isProvisional }) {
    const { candidates, open, calls: callsBefore } = current;
    for (const { calls } of pairs) current.calls += calls;
    const end = start + MINUTE_MS;
    const problems = new Map(open.map((problem) => [problem.subject, problem]));
    function notice(tool: string, { groupId, session }: Failures): void {
      const problem = problems.get(groupId);
      if (problem) problem.until = end;
      const isNew = !problem && !learned.lastSeen.has(groupId) && learned.minutesOfTraffic >= WARM_UP_MINUTES;
      if (!isProvisional) learned.lastSeen.set(groupId, start);
      if (!isNew && !candidates.has(groupId)) return;
      const candidate = entryOf(candidates, groupId, () => ({ since: start, callsBefore, sessions: [] }));
      const { since, sessions } = candidate;
      if (!sessions.includes(session)) sessions.push(session);
      const chance = (1 - candidate.callsBefore / current.calls) ** Math.max(1, sessions.length - 1);
      if (sessions.length < settings.newGroupSessions || chance > MAX_CHANCE) return;
      candidates.delete(groupId);
      const found = newProblem({ tool, errorClass: UNKNOWN, subject: groupId, since, firedAt: end, usual: 0 });
      open.push(found);
      problems.set(groupId, found);
    }

    if (start % HOUR_MS === 0) {
      for (const [id, { since }] of candidates) if (start - since > NEW_FOR_MS) candidates.delete(id);
      if (!isProvisional) forget(learned, start);
    }
    for (const { tool, failures } of pairs)
      for (const one of failures) if (one.errorClass === UNKNOWN) notice(tool, one);
    if (pairs.length > 0 && !isProvisional) learned.minutesOfTraffic += 1;
    for (const problem of open) {
      if (watchedMs(problem, problem.until, end) >= IDLE_MS) problem.end = { time: end, reason: "idle" };
      else if (isNewNormal(problem, end, settings)) problem.end = { time: end, reason: "accepted" };
    }
  },
};

/** An Unknown error that has not been seen before, once it hits several sessions. */
export const newUnknownGroup: AlertKind<Settings> = {
  name: "new_unknown_group",
  severity: "warning",
  measure: "error_group",
  settings,
  detector,
  narrowsToModel: true,
  selectCalls: ({ tool, model, subject }) => ({ tool, model, failed: { groupId: subject ?? "" } }),
  describe: ({ problem, groups: [group] }) => ({
    title: `${problem.tool} has a new Unknown error${group ? `: ${truncate(group.title, 100)}` : ""}`,
  }),
};

function forget({ lastSeen }: Learned, now: number): void {
  for (const [id, time] of lastSeen) if (now - time > FORGOTTEN_AFTER_MS) lastSeen.delete(id);
}
