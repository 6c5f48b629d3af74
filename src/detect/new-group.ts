import { UNKNOWN } from "../events/error-classes.ts";
import { entryOf } from "../shared/maps.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import {
  type Detector,
  type Failures,
  FORGOTTEN_AFTER_MS,
  IDLE_MS,
  isNewNormal,
  newProblem,
  type Problem,
} from "./detector.ts";

/** At first every error is new, so those of the first six hours of traffic are taken as known. */
const WARM_UP_MINUTES = 6 * 60;
/** An error that takes longer than this to reach a few sessions is rare rather than new. */
const NEW_FOR_MS = DAY_MS;
/** The chance that an error which was always this frequent would have stayed unseen for so many calls. */
const MOST_CHANCE = 0.003;

interface Learned {
  minutesOfTraffic: number;
  lastSeen: Map<string, number>;
}

interface Watched {
  candidates: Map<string, { since: number; callsBefore: number; sessions: number[] }>;
  /** Of all tools, since the first. */
  calls: number;
  open: Problem[];
}

/** An Unknown error that has not been seen before, once it hits several sessions. */
export const newGroupDetector: Detector<Learned, Watched> = {
  name: "newGroup",
  judgesProvisionally: true,
  start: () => ({
    learned: { minutesOfTraffic: 0, lastSeen: new Map() },
    watched: { candidates: new Map(), calls: 0, open: [] },
  }),
  step(learned, watched, { start, pairs }, { rules, isProvisional }) {
    const { candidates, open, calls: callsBefore } = watched;
    for (const { calls } of pairs) watched.calls += calls;
    const end = start + MINUTE_MS;
    function notice(tool: string, { groupId, session }: Failures): void {
      const problem = open.find(({ subject }) => subject === groupId);
      if (problem) problem.until = end;
      const isNew = !problem && !learned.lastSeen.has(groupId) && learned.minutesOfTraffic >= WARM_UP_MINUTES;
      if (!isProvisional) learned.lastSeen.set(groupId, start);
      if (!isNew && !candidates.has(groupId)) return;
      const candidate = entryOf(candidates, groupId, () => ({ since: start, callsBefore, sessions: [] }));
      const { since, sessions } = candidate;
      if (!sessions.includes(session)) sessions.push(session);
      const chance = (1 - candidate.callsBefore / watched.calls) ** Math.max(1, sessions.length - 1);
      if (sessions.length < rules.newGroupSessions || chance > MOST_CHANCE) return;
      candidates.delete(groupId);
      open.push(
        newProblem("new_unknown_group", { tool, errorClass: UNKNOWN, subject: groupId, since, firedAt: end, usual: 0 }),
      );
    }

    if (start % HOUR_MS === 0) {
      for (const [id, { since }] of candidates) if (start - since > NEW_FOR_MS) candidates.delete(id);
      if (!isProvisional) forget(learned, start);
    }
    for (const { tool, failures } of pairs)
      for (const one of failures) if (one.errorClass === UNKNOWN) notice(tool, one);
    if (pairs.length > 0 && !isProvisional) learned.minutesOfTraffic += 1;
    for (const problem of open) {
      if (end - problem.until >= IDLE_MS) problem.end = { time: end, reason: "idle" };
      else if (isNewNormal(problem, end, rules)) problem.end = { time: end, reason: "accepted" };
    }
  },
};

function forget({ lastSeen }: Learned, now: number): void {
  for (const [id, time] of lastSeen) if (now - time > FORGOTTEN_AFTER_MS) lastSeen.delete(id);
}
