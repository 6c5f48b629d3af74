import { z } from "zod";
import { type Context, FORGOTTEN_AFTER_MS, LATENCY_BLOCK_MS, type MinuteDetector } from "../../detect/detector.ts";
import { watchedMs } from "../../detect/downtime.ts";
import { IDLE_MS, isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import {
  addSizes,
  bucketOfSize,
  bucketStart,
  type ResultSizes,
  type SizeHistogram,
  sessionsBelow,
  sizeQuantile,
} from "../../detect/result-sizes.ts";
import { thresholdOffset } from "../../detect/settings.ts";
import { formatCount, formatPercent } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { countsText, failureRate, summaryText } from "../wording.ts";

const settings = {
  shortResultFactor: z.number().min(2).default(5).describe("How many times smaller than usual a short result is"),
};
type Settings = KindSettings<typeof settings>;

/** A block's weight halves in two days of blocks. */
const KEPT_PER_BLOCK = 0.5 ** (1 / 288);
const MIN_LEARNED = { blocks: 12, sessions: 100 };
/** A tool that usually says no more than "Done." has no result to lose. */
const MIN_USUAL_SIZE = 40;
/**
 * Of the results that are usually long, the share that may turn short with the day's tasks. It is larger for a tool
 * that often finds nothing, since what it is asked decides that.
 */
const DRIFT = { always: 0.1, perShortShare: 0.4 };
/** The share of the rest whose turning short is looked for. */
const SOUGHT = 0.4;
/** Seven sessions in a row, for a tool whose results are never short. */
const EVIDENCE = 10;
const RECOVERY_EVIDENCE = 5;
/** `[]` and `{}` are empty too. */
const MAX_EMPTY_SIZE = 2;
const MAX_KNOWN_SESSIONS = 200;

interface Usual {
  blocks: number;
  lastAt: number;
  sizes: SizeHistogram;
}

/** What is short for a tool, and how often its results are. */
interface Limit {
  bucket: number;
  usualSize: number;
  usualShare: number;
}

/** The blocks since the change would most likely have begun. */
interface Candidate {
  since: number;
  evidence: number;
  sizes: SizeHistogram;
  /** Those whose short results are already in the evidence. */
  sessions: number[];
}

interface Shortfall extends Problem {
  details: Limit & { isEmpty: boolean };
  sizes: SizeHistogram;
  recovery: number;
}

interface Current {
  candidates: Map<string, Candidate>;
  open: Shortfall[];
}

const detector: MinuteDetector<Map<string, Usual>, Current, Settings> = {
  runsProvisionally: false,
  start: () => ({ learned: new Map(), current: { candidates: new Map(), open: [] } }),
  step(learned, current, { start, resultSizes = [] }, context) {
    const end = start + MINUTE_MS;
    for (const block of resultSizes) {
      const usual = entryOf(learned, block.tool, () => ({ blocks: 0, lastAt: end, sizes: {} }));
      usual.lastAt = end;
      const shortfall = current.open.find(({ tool }) => tool === block.tool);
      if (shortfall) follow(shortfall, usual, histogramOf(block), end, context);
      else testBlock(current, usual, block, end, context);
    }
    for (const problem of current.open)
      if (watchedMs(problem, problem.until, end) >= IDLE_MS) problem.end ??= { time: end, reason: "idle" };
    if (start % HOUR_MS !== 0) return;
    for (const [tool, { lastAt }] of learned) {
      if (start - lastAt <= FORGOTTEN_AFTER_MS) continue;
      learned.delete(tool);
      current.candidates.delete(tool);
    }
  },
};

/** A tool that still reports success, but whose results have turned empty or much shorter in many sessions. */
export const shortResults: AlertKind<Settings, Shortfall["details"]> = {
  name: "short_results",
  severity: "warning",
  measure: "result_size",
  settings,
  detector,
  narrowsToModel: true,
  selectCalls: ({ tool, model, usual, details }) => ({
    tool,
    model,
    failed: { shorterThan: bucketStart((details as Limit).bucket) },
    usualRate: usual,
  }),
  describe(facts) {
    const { tool, model, details } = facts.problem;
    const share = `${formatPercent(failureRate(facts))} of calls, usually ${formatPercent(details.usualShare)}`;
    const counts = countsText(facts, `succeeded with under ${formatCount(bucketStart(details.bucket))} characters`);
    return {
      title: `${tool} returns ${details.isEmpty ? "empty" : "much shorter"} results${model ? ` on ${model}` : ""}: ${share}`,
      summary: summaryText(
        facts,
        `${counts} A usual result has about ${formatCount(Number(details.usualSize.toPrecision(2)))}.`,
      ),
    };
  },
};

const histogramOf = ({ buckets }: ResultSizes): SizeHistogram =>
  Object.fromEntries(buckets.map(([bucket, sessions]) => [bucket, sessions]));

/** Undefined until enough is known, and for a tool whose results are short anyway. */
function limitOf({ blocks, sizes }: Usual, factor: number): Limit | undefined {
  const sessions = sessionsBelow(sizes);
  if (blocks < MIN_LEARNED.blocks || sessions < MIN_LEARNED.sessions) return undefined;
  const [median, upper] = [sizeQuantile(sizes, 0.5), sizeQuantile(sizes, 0.75)];
  // A search that finds nothing half of the time is measured by what it does find.
  const usualSize = median * factor < upper ? upper : median;
  if (usualSize < MIN_USUAL_SIZE) return undefined;
  const bucket = Math.max(1, bucketOfSize(usualSize / factor) + 1);
  return { bucket, usualSize, usualShare: sessionsBelow(sizes, bucket) / sessions };
}

/** The log likelihood ratio of a block's sessions, for a change against the drift that is tolerated. */
function weigh({ usualShare }: Limit, short: number, long: number): number {
  const tolerated = usualShare + (1 - usualShare) * (DRIFT.always + DRIFT.perShortShare * usualShare);
  const sought = tolerated + (1 - tolerated) * SOUGHT;
  return short * Math.log(sought / tolerated) + long * Math.log(1 - SOUGHT);
}

function testBlock(
  { candidates, open }: Current,
  usual: Usual,
  block: ResultSizes,
  end: number,
  { settings }: Context<Settings>,
): void {
  const { tool } = block;
  const sizes = histogramOf(block);
  const limit = limitOf(usual, settings.shortResultFactor);
  const since = end - LATENCY_BLOCK_MS;
  const candidate = entryOf(candidates, tool, () => ({ since, evidence: 0, sizes: {}, sessions: [] }));
  addSizes(candidate.sizes, sizes);
  if (limit) {
    const short = sessionsBelow(sizes, limit.bucket);
    const named = block.buckets.flatMap(([bucket, , sessions]) => (bucket < limit.bucket ? sessions : []));
    // A session in an empty repository finds nothing for hours, and is one piece of evidence.
    const fresh = named.filter((session) => !candidate.sessions.includes(session));
    candidate.evidence += weigh(limit, short - (named.length - fresh.length), sessionsBelow(sizes) - short);
    candidate.sessions = [...candidate.sessions, ...fresh].slice(0, MAX_KNOWN_SESSIONS);
    if (candidate.evidence >= EVIDENCE + thresholdOffset(settings, tool)) {
      const problem = newProblem({ tool, since: candidate.since, firedAt: end, usual: limit.usualShare });
      open.push({ ...problem, details: detailsOf(limit, candidate.sizes), sizes: candidate.sizes, recovery: 0 });
      candidates.delete(tool);
      return;
    }
    if (candidate.evidence > 0) return;
  }
  // Only now that they are cleared do the blocks count as normal.
  candidates.delete(tool);
  for (const bucket of Object.keys(usual.sizes)) usual.sizes[bucket] = (usual.sizes[bucket] ?? 0) * KEPT_PER_BLOCK;
  addSizes(usual.sizes, candidate.sizes);
  usual.blocks += 1;
}

function detailsOf(limit: Limit, sizes: SizeHistogram): Shortfall["details"] {
  return {
    ...limit,
    isEmpty: sessionsBelow(sizes, bucketOfSize(MAX_EMPTY_SIZE) + 1) >= 0.8 * sessionsBelow(sizes, limit.bucket),
  };
}

function follow(shortfall: Shortfall, usual: Usual, sizes: SizeHistogram, end: number, { settings }: Context): void {
  const short = sessionsBelow(sizes, shortfall.details.bucket);
  shortfall.recovery = Math.max(0, shortfall.recovery - weigh(shortfall.details, short, sessionsBelow(sizes) - short));
  if (shortfall.recovery >= RECOVERY_EVIDENCE) shortfall.end = { time: end, reason: "recovered" };
  if (shortfall.recovery > 0) return;
  shortfall.until = end;
  addSizes(shortfall.sizes, sizes);
  shortfall.details = detailsOf(shortfall.details, shortfall.sizes);
  if (!isNewNormal(shortfall, end, settings)) return;
  shortfall.end = { time: end, reason: "accepted" };
  usual.sizes = { ...shortfall.sizes };
}
