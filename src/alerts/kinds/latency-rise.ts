import { z } from "zod";
import { FORGOTTEN_AFTER_MS, LATENCY_BLOCK_MS, type Minute, type MinuteDetector } from "../../detect/detector.ts";
import { watchedMs } from "../../detect/downtime.ts";
import { IDLE_MS, isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import { thresholdOffset } from "../../detect/settings.ts";
import { overlaps } from "../../model/extent.ts";
import { formatDuration } from "../../shared/format.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { LatencyHistogram } from "../../store/latency.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import {
  addVotes,
  evidenceOfFast,
  expectVotes,
  isKnown,
  learnVotes,
  medianMs,
  newUsualLatency,
  trendOf,
  type UsualLatency,
  undoAcceptance,
  weigh,
} from "../usual-latency.ts";
import { countsText, creepSummary, summaryText } from "../wording.ts";

const settings = {
  latencyFactor: z.number().min(1.2).default(1.5).describe("How many times as long as usual is slow"),
};
type Settings = KindSettings<typeof settings>;

const EVIDENCE = 10;
const RECOVERY_EVIDENCE = 5;
/** When both a model and its whole tool are slow, the model is named if this much speaks for the others being well. */
const OTHERS_WELL_EVIDENCE = 1.5;
/** Fewer slow sessions in a block than this may be a few huge repositories, for however long they work. */
const MIN_SLOW_SESSIONS = 5;
/** Nobody waits for less. */
const MIN_RISE_MS = 100;
/** Two models that slow down within this of each other are one slowdown of the tool. */
const SAME_CAUSE_MS = HOUR_MS;
/** A model that has crept by less than this has kept its speed. */
const STEADY_FACTOR = 1.15;

/** The blocks since a slowdown would most likely have begun. */
interface Candidate {
  since: number;
  evidence: number;
  votes: LatencyHistogram;
}

interface Series extends UsualLatency {
  candidate?: Candidate | undefined;
}

/** By model. Null stands for all of them together. */
type ToolSeries = Map<string | null, Series>;

interface Slowdown extends Problem {
  votes: LatencyHistogram;
  recovery: number;
}

/** One tool at the end of a minute. `open` holds the slowdowns of every tool. */
interface ToolState {
  tool: string;
  series: ToolSeries;
  open: Slowdown[];
  end: number;
  settings: Settings;
}

const detector: MinuteDetector<Map<string, ToolSeries>, { open: Slowdown[] }, Settings> = {
  checkpointKey: "latency",
  runsProvisionally: false,
  start: () => ({ learned: new Map(), current: { open: [] } }),
  step(learned, { open }, { start, latencies }, { settings }) {
    const end = start + MINUTE_MS;
    for (const blocks of groupBy(latencies, ({ tool }) => tool)) {
      const [{ tool }] = blocks;
      takeBlock({ tool, series: entryOf(learned, tool, () => new Map()), open, end, settings }, blocks);
    }
    for (const problem of open)
      if (watchedMs(problem, problem.until, end) >= IDLE_MS) problem.end ??= { time: end, reason: "idle" };
    if (start % HOUR_MS !== 0) return;
    for (const [tool, series] of learned) {
      for (const [model, { lastAt }] of series) if (start - lastAt > FORGOTTEN_AFTER_MS) series.delete(model);
      if (series.size === 0) learned.delete(tool);
      else if (!open.some((problem) => problem.tool === tool)) findCreep({ tool, series, open, end, settings });
    }
  },
};

/** A tool that has become slow for most of its sessions, or for most of those on one model. */
export const latencyRise: AlertKind<Settings, { isCreep: true } | undefined> = {
  name: "latency_rise",
  severity: "warning",
  measure: "latency",
  settings,
  detector,
  selectCalls: ({ tool, model, usual }, { latencyFactor }) => ({
    tool,
    model,
    failed: { slowerThanMs: usual * latencyFactor },
  }),
  describe(facts) {
    const { tool, model, usual, seen = 0, details } = facts.problem;
    const counts = countsText(facts, `took over ${formatDuration(usual * facts.settings.latencyFactor)}`);
    const symptom = `${tool} is slow${model === null ? "" : ` on ${model}`}`;
    return {
      title: `${symptom}: ${formatDuration(seen)} in a typical session, usually ${formatDuration(usual)}`,
      ...(details?.isCreep
        ? { summary: creepSummary(facts, counts), deploy: null }
        : { summary: summaryText(facts, counts) }),
    };
  },
  incident: { explains: (alert, other) => other.errorClass === "Timeout" && overlaps(alert, other) },
};

/** A series that shares calls with an open slowdown is neither tested nor learned from, so one problem makes one alert. */
function takeBlock(state: ToolState, byModel: Minute["latencies"]): void {
  const { tool, series, open, end } = state;
  const all = byModel.reduce<LatencyHistogram>((total, { sessions }) => addVotes(total, sessions), {});
  const slow: { model: string | null; usual: Series; candidate: Candidate }[] = [];
  for (const { model, sessions } of [{ model: null, sessions: all }, ...byModel]) {
    const usual = entryOf(series, model, newUsualLatency);
    usual.lastAt = end;
    const slowdown = open.find((problem) => overlaps(problem, { tool, model }));
    if (slowdown?.model === model) follow(slowdown, usual, sessions, state);
    if (slowdown) continue;
    if (undoAcceptance(usual, sessions)) forgetAround(series, model);
    const candidate = testBlock(usual, sessions, state);
    if (candidate) slow.push({ model, usual, candidate });
  }
  const whole = slow.find(({ model }) => model === null);
  const [worst] = slow.filter((one) => one !== whole).sort((a, b) => b.candidate.evidence - a.candidate.evidence);
  const others = byModel.filter(({ model }) => model !== worst?.model);
  const areOthersWell = (): boolean =>
    sumOf(others, ({ model, sessions }) => {
      const usual = series.get(model);
      return usual && isKnown(usual) ? weigh(usual, sessions).evidence : 0;
    }) <= -OTHERS_WELL_EVIDENCE;
  const chosen = worst && (!whole || areOthersWell()) ? worst : whole;
  if (chosen) openSlowdown(state, chosen.model, chosen.usual, chosen.candidate);
}

/** Gives the series' candidate once that has proved to be a slowdown. */
function testBlock(
  usual: Series,
  sessions: LatencyHistogram,
  { tool, end, settings }: ToolState,
): Candidate | undefined {
  usual.candidate ??= { since: end - LATENCY_BLOCK_MS, evidence: 0, votes: {} };
  const { candidate } = usual;
  const { slow, evidence } = weigh(usual, sessions);
  candidate.evidence += slow >= MIN_SLOW_SESSIONS ? evidence : Math.min(0, evidence);
  addVotes(candidate.votes, sessions);
  if (isKnown(usual) && candidate.evidence > 0) {
    if (candidate.evidence < EVIDENCE + thresholdOffset(settings, tool)) return undefined;
    if (isSlow(usual.votes, candidate.votes, settings)) return candidate;
  }
  // Only now that they are cleared do the blocks count as normal.
  usual.candidate = undefined;
  learnVotes(usual, candidate.votes, end - MINUTE_MS);
  return undefined;
}

function isSlow(usual: LatencyHistogram, votes: LatencyHistogram, { latencyFactor }: Settings): boolean {
  const [before, seen] = [medianMs(usual), medianMs(votes)];
  return seen >= before * latencyFactor && seen - before >= MIN_RISE_MS;
}

function openSlowdown(
  { tool, series, open, end }: ToolState,
  model: string | null,
  usual: Series,
  { since, votes, details }: Pick<Candidate, "since" | "votes"> & Pick<Problem, "details">,
): void {
  for (const [other, own] of series) if (overlaps({ tool, model }, { tool, model: other })) own.candidate = undefined;
  const [first, second] = open.filter((problem) => problem.tool === tool && !problem.end);
  const whole = series.get(null);
  if (first && !second && whole && isKnown(whole) && Math.abs(since - first.since) <= SAME_CAUSE_MS) {
    Object.assign(first, { model: null, usual: medianMs(whole.votes), recovery: 0 });
    addVotes(first.votes, votes);
    for (const own of series.values()) own.candidate = undefined;
    return;
  }
  const problem = newProblem({ tool, model, since, firedAt: end, usual: medianMs(usual.votes), details });
  open.push({ ...problem, seen: medianMs(votes), votes, recovery: 0 });
}

function follow(slowdown: Slowdown, usual: Series, sessions: LatencyHistogram, state: ToolState): void {
  const { series, end, settings } = state;
  const gain = slowdown.details
    ? evidenceOfFast(sessions, usual.votes, slowdown.votes) / 2
    : -weigh(usual, sessions).evidence;
  slowdown.recovery = Math.max(0, slowdown.recovery + gain);
  if (slowdown.recovery >= RECOVERY_EVIDENCE) slowdown.end = { time: end, reason: "recovered" };
  if (slowdown.recovery > 0) return;
  slowdown.until = end;
  addVotes(slowdown.votes, sessions);
  slowdown.seen = medianMs(slowdown.votes);
  if (!isNewNormal(slowdown, end, settings)) return;
  slowdown.end = { time: end, reason: "accepted" };
  usual.former = { votes: usual.former?.votes ?? usual.votes, evidence: 0 };
  expectVotes(usual, slowdown.votes);
  forgetAround(series, slowdown.model);
}

/** When one baseline is replaced, those that share its calls no longer hold, and are learned again. */
function forgetAround(series: ToolSeries, model: string | null): void {
  for (const other of series.keys()) if ((other === null) !== (model === null)) series.delete(other);
}

/** The baseline has followed a creep, so it is put back. A model is named only if another has kept its speed. */
function findCreep(state: ToolState): void {
  const { series, end, settings } = state;
  const trends = [...series].flatMap(([model, usual]) => {
    const trend = trendOf(usual, end);
    return trend ? { model, usual, ...trend } : [];
  });
  const hasSteadyModel = trends.some(({ model, factor }) => model !== null && factor < STEADY_FACTOR);
  const [creep] = trends
    .filter(({ model, creepingSince }) => creepingSince !== undefined && (model !== null) === hasSteadyModel)
    .filter(({ before, recent }) => isSlow(before, recent, settings))
    .sort((a, b) => b.factor - a.factor);
  if (!creep) return;
  const { model, usual, before, recent, creepingSince: since = end } = creep;
  expectVotes(usual, before);
  forgetAround(series, model);
  openSlowdown(state, model, usual, { since, votes: recent, details: { isCreep: true } });
}
