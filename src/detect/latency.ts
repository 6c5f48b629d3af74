import { entryOf } from "../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { bucketStartMs, type LatencyHistogram, latencyQuantileMs, timedCalls } from "../store/latency.ts";
import {
  type Context,
  cautionFor,
  type Detector,
  FORGOTTEN_AFTER_MS,
  IDLE_MS,
  isNewNormal,
  newProblem,
  type Problem,
} from "./detector.ts";

/** In each block a session has one vote for each tool: the geometric mean of its calls' durations. */
export const PACE_BLOCK_MS = 10 * MINUTE_MS;

/** A block's weight halves in two days of blocks. */
const KEPT_PER_BLOCK = 0.5 ** (1 / 288);
const LEAST_LEARNED = { blocks: 12, votes: 100 };
/** A vote is slow past this quantile of the baseline. The share of slow votes may drift up to `tolerated`. */
const SLOW = { quantile: 0.8, tolerated: 0.27, sought: 0.6 };
const EVIDENCE = 10;
const RECOVERY_EVIDENCE = 5;
/** Fewer slow sessions in a block than this may be a few huge repositories, for however long they work. */
const LEAST_SLOW_SESSIONS = 5;
/** Nobody waits for less. */
const LEAST_RISE_MS = 100;

interface Usual {
  blocks: number;
  lastAt: number;
  votes: LatencyHistogram;
}

/** The blocks since a slowdown would most likely have begun. */
interface Suspicion {
  since: number;
  evidence: number;
  votes: LatencyHistogram;
}

interface Slowdown extends Problem {
  votes: LatencyHistogram;
  recovery: number;
}

interface Watched {
  suspicions: Map<string, Suspicion>;
  open: Slowdown[];
}

/** A tool that has become slow for most of its sessions. */
export const latencyDetector: Detector<Map<string, Usual>, Watched> = {
  name: "latency",
  judgesProvisionally: false,
  start: () => ({ learned: new Map(), watched: { suspicions: new Map(), open: [] } }),
  step(learned, watched, { start, paces }, context) {
    const end = start + MINUTE_MS;
    for (const { tool, sessions } of paces) {
      const usual = entryOf(learned, tool, () => ({ blocks: 0, lastAt: end, votes: {} }));
      usual.lastAt = end;
      const slowdown = watched.open.find((problem) => problem.tool === tool);
      if (slowdown) follow(slowdown, usual, sessions, end, context);
      else judge(watched, { tool, usual, sessions, end }, context);
    }
    for (const problem of watched.open)
      if (end - problem.until >= IDLE_MS) problem.end ??= { time: end, reason: "idle" };
    if (start % HOUR_MS !== 0) return;
    for (const [tool, { lastAt }] of learned) {
      if (start - lastAt <= FORGOTTEN_AFTER_MS) continue;
      learned.delete(tool);
      watched.suspicions.delete(tool);
    }
  },
};

interface Block {
  tool: string;
  usual: Usual;
  sessions: LatencyHistogram;
  end: number;
}

function judge({ suspicions, open }: Watched, { tool, usual, sessions, end }: Block, { rules }: Context): void {
  const isKnown = usual.blocks >= LEAST_LEARNED.blocks && timedCalls(usual.votes) >= LEAST_LEARNED.votes;
  const suspicion = entryOf(suspicions, tool, () => ({ since: end - PACE_BLOCK_MS, evidence: 0, votes: {} }));
  const { slow, evidence } = weigh(usual, sessions);
  suspicion.evidence += slow >= LEAST_SLOW_SESSIONS ? evidence : Math.min(0, evidence);
  addVotes(suspicion.votes, sessions);

  if (isKnown && suspicion.evidence > 0) {
    if (suspicion.evidence < EVIDENCE + cautionFor(rules, tool)) return;
    const [before, seen] = [medianMs(usual.votes), medianMs(suspicion.votes)];
    if (seen >= before * rules.latencyFactor && seen - before >= LEAST_RISE_MS) {
      const problem = newProblem("latency_rise", { tool, since: suspicion.since, firedAt: end, usual: before });
      open.push({ ...problem, seen, votes: suspicion.votes, recovery: 0 });
      suspicions.delete(tool);
      return;
    }
  }
  // Only now that they are cleared do the blocks count as normal.
  suspicions.delete(tool);
  for (const bucket of Object.keys(usual.votes)) usual.votes[bucket] = (usual.votes[bucket] ?? 0) * KEPT_PER_BLOCK;
  addVotes(usual.votes, suspicion.votes);
  usual.blocks += 1;
}

function follow(slowdown: Slowdown, usual: Usual, sessions: LatencyHistogram, end: number, { rules }: Context): void {
  slowdown.recovery = Math.max(0, slowdown.recovery - weigh(usual, sessions).evidence);
  if (slowdown.recovery >= RECOVERY_EVIDENCE) slowdown.end = { time: end, reason: "recovered" };
  if (slowdown.recovery > 0) return;
  slowdown.until = end;
  addVotes(slowdown.votes, sessions);
  slowdown.seen = medianMs(slowdown.votes);
  if (!isNewNormal(slowdown, end, rules)) return;
  slowdown.end = { time: end, reason: "accepted" };
  usual.votes = { ...slowdown.votes };
}

/** The log likelihood ratio of a block's votes, for a slowdown against none. */
function weigh(usual: Usual, sessions: LatencyHistogram): { slow: number; evidence: number } {
  const limitMs = latencyQuantileMs(usual.votes, SLOW.quantile) ?? 0;
  const slow = Object.entries(sessions).reduce(
    (sum, [bucket, n]) => sum + (bucketStartMs(+bucket) > limitMs ? n : 0),
    0,
  );
  const others = timedCalls(sessions) - slow;
  const evidence =
    slow * Math.log(SLOW.sought / SLOW.tolerated) + others * Math.log((1 - SLOW.sought) / (1 - SLOW.tolerated));
  return { slow, evidence };
}

const medianMs = (votes: LatencyHistogram): number => latencyQuantileMs(votes, 0.5) ?? 0;

function addVotes(total: LatencyHistogram, votes: LatencyHistogram): void {
  for (const [bucket, count] of Object.entries(votes)) total[bucket] = (total[bucket] ?? 0) + count;
}
