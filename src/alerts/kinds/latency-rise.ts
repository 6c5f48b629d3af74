import { z } from "zod";
import { type Context, FORGOTTEN_AFTER_MS, LATENCY_BLOCK_MS, type MinuteDetector } from "../../detect/detector.ts";
import { IDLE_MS, isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import { thresholdOffset } from "../../detect/settings.ts";
import { overlaps } from "../../model/extent.ts";
import { formatDuration } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { bucketStartMs, type LatencyHistogram, latencyQuantileMs, timedCalls } from "../../store/latency.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { countsText, summaryText } from "../wording.ts";

const settings = {
  latencyFactor: z.number().min(1.2).default(1.5).describe("How many times as long as usual is slow"),
};
type Settings = KindSettings<typeof settings>;

/** A block's weight halves in two days of blocks. */
const KEPT_PER_BLOCK = 0.5 ** (1 / 288);
const MIN_LEARNED = { blocks: 12, votes: 100 };
/** A session's duration in a block is one vote, which is slow past this quantile of the baseline. The share of slow votes may drift up to `tolerated`. */
const SLOW = { quantile: 0.8, tolerated: 0.27, sought: 0.6 };
const EVIDENCE = 10;
const RECOVERY_EVIDENCE = 5;
/** Fewer slow sessions in a block than this may be a few huge repositories, for however long they work. */
const MIN_SLOW_SESSIONS = 5;
/** Nobody waits for less. */
const MIN_RISE_MS = 100;

interface Usual {
  blocks: number;
  lastAt: number;
  votes: LatencyHistogram;
}

/** The blocks since a slowdown would most likely have begun. */
interface Candidate {
  since: number;
  evidence: number;
  votes: LatencyHistogram;
}

interface Slowdown extends Problem {
  votes: LatencyHistogram;
  recovery: number;
}

interface Current {
  suspicions: Map<string, Candidate>;
  open: Slowdown[];
}

const detector: MinuteDetector<Map<string, Usual>, Current, Settings> = {
  checkpointKey: "latency",
  runsProvisionally: false,
  start: () => ({ learned: new Map(), current: { suspicions: new Map(), open: [] } }),
  step(learned, current, { start, latencies }, context) {
    const end = start + MINUTE_MS;
    for (const { tool, sessions } of latencies) {
      const usual = entryOf(learned, tool, () => ({ blocks: 0, lastAt: end, votes: {} }));
      usual.lastAt = end;
      const slowdown = current.open.find((problem) => problem.tool === tool);
      if (slowdown) follow(slowdown, usual, sessions, end, context);
      else testBlock(current, { tool, usual, sessions, end }, context);
    }
    for (const problem of current.open)
      if (end - problem.until >= IDLE_MS) problem.end ??= { time: end, reason: "idle" };
    if (start % HOUR_MS !== 0) return;
    for (const [tool, { lastAt }] of learned) {
      if (start - lastAt <= FORGOTTEN_AFTER_MS) continue;
      learned.delete(tool);
      current.suspicions.delete(tool);
    }
  },
};

/** A tool that has become slow for most of its sessions. */
export const latencyRise: AlertKind<Settings> = {
  name: "latency_rise",
  severity: "warning",
  measure: "latency",
  settings,
  detector,
  selectCalls: ({ tool, usual }, { latencyFactor }) => ({ tool, failed: { slowerThanMs: usual * latencyFactor } }),
  describe(facts) {
    const { tool, usual, seen = 0 } = facts.problem;
    return {
      title: `${tool} is slow: ${formatDuration(seen)} in a typical session, usually ${formatDuration(usual)}`,
      summary: summaryText(
        facts,
        countsText(facts, `took over ${formatDuration(usual * facts.settings.latencyFactor)}`),
      ),
    };
  },
  incident: { explains: (alert, other) => other.errorClass === "Timeout" && overlaps(alert, other) },
};

interface Block {
  tool: string;
  usual: Usual;
  sessions: LatencyHistogram;
  end: number;
}

function testBlock(
  { suspicions, open }: Current,
  { tool, usual, sessions, end }: Block,
  { settings }: Context<Settings>,
): void {
  const isKnown = usual.blocks >= MIN_LEARNED.blocks && timedCalls(usual.votes) >= MIN_LEARNED.votes;
  const candidate = entryOf(suspicions, tool, () => ({ since: end - LATENCY_BLOCK_MS, evidence: 0, votes: {} }));
  const { slow, evidence } = weigh(usual, sessions);
  candidate.evidence += slow >= MIN_SLOW_SESSIONS ? evidence : Math.min(0, evidence);
  addVotes(candidate.votes, sessions);

  if (isKnown && candidate.evidence > 0) {
    if (candidate.evidence < EVIDENCE + thresholdOffset(settings, tool)) return;
    const [before, seen] = [medianMs(usual.votes), medianMs(candidate.votes)];
    if (seen >= before * settings.latencyFactor && seen - before >= MIN_RISE_MS) {
      const problem = newProblem({ tool, since: candidate.since, firedAt: end, usual: before });
      open.push({ ...problem, seen, votes: candidate.votes, recovery: 0 });
      suspicions.delete(tool);
      return;
    }
  }
  // Only now that they are cleared do the blocks count as normal.
  suspicions.delete(tool);
  for (const bucket of Object.keys(usual.votes)) usual.votes[bucket] = (usual.votes[bucket] ?? 0) * KEPT_PER_BLOCK;
  addVotes(usual.votes, candidate.votes);
  usual.blocks += 1;
}

function follow(
  slowdown: Slowdown,
  usual: Usual,
  sessions: LatencyHistogram,
  end: number,
  { settings }: Context,
): void {
  slowdown.recovery = Math.max(0, slowdown.recovery - weigh(usual, sessions).evidence);
  if (slowdown.recovery >= RECOVERY_EVIDENCE) slowdown.end = { time: end, reason: "recovered" };
  if (slowdown.recovery > 0) return;
  slowdown.until = end;
  addVotes(slowdown.votes, sessions);
  slowdown.seen = medianMs(slowdown.votes);
  if (!isNewNormal(slowdown, end, settings)) return;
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
