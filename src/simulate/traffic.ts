import type { Deploy } from "../events/deploy.ts";
import type { ToolCall } from "../events/tool-call.ts";
import { DAY_MS, floorTo, HOUR_MS, iso, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import type { Fleet, Incident, SimulatedError, SimulatedTool } from "./fleet.ts";
import { Random } from "./random.ts";

const MAX_SESSION_MS = HOUR_MS;
const MEDIAN_CALLS = 15;
const MEAN_PAUSE_MS = 15 * SECOND_MS;
/** Rates drift from one random level to the next over this long. */
const WANDER_HOURS = 8;

/** The fields that every event of a session carries, and when it starts. */
export interface SimulatedSession {
  start: number;
  fields: Pick<ToolCall, "service" | "environment" | "harnessVersion"> & {
    sessionId: string;
    userId: string;
    model: string;
    labels: Record<string, string>;
    experiments: Record<string, string>;
  };
}

export type SimulatedEvent = (ToolCall | Deploy) & { time: string };

/** The fleet's events in the range, in time order. Cutting a range in two gives the same events. */
export function simulate(fleet: Fleet, { from, to }: TimeRange): SimulatedEvent[] {
  const { service, environment } = fleet;
  const factorsOf = rateFactors(fleet);
  const timed: [number, SimulatedEvent][] = fleet.releases.map(({ time, harnessVersion }) => [
    time,
    {
      type: "deploy",
      id: `deploy-${time}`,
      sessionId: "deploys",
      time: iso(time),
      service,
      environment,
      harnessVersion,
    },
  ]);
  for (const session of simulateSessions(fleet, { from: from - MAX_SESSION_MS, to })) {
    timed.push(...callsOf(fleet, session, factorsOf, { from, to }));
  }
  return timed
    .filter(([time]) => from <= time && time < to)
    .sort(([a], [b]) => a - b)
    .map(([, event]) => event);
}

/** The sessions that start in the range. */
export function simulateSessions(fleet: Fleet, { from, to }: TimeRange): SimulatedSession[] {
  const sessions: SimulatedSession[] = [];
  for (let minute = floorTo(from, MINUTE_MS); minute < to; minute += MINUTE_MS) {
    const random = new Random(fleet.seed, "sessions", minute);
    const count = random.poisson(fleet.sessionsPerMinute * busyness(minute));
    for (let index = 0; index < count; index++) {
      const session = drawSession(fleet, random, minute, index);
      if (from <= session.start && session.start < to) sessions.push(session);
    }
  }
  return sessions;
}

/** Busiest at 15:00 UTC, and quieter at weekends. */
function busyness(time: number): number {
  const isWeekend = [0, 6].includes(new Date(time).getUTCDay());
  return (1 + 0.5 * Math.cos((2 * Math.PI * (time - 15 * HOUR_MS)) / DAY_MS)) * (isWeekend ? 0.65 : 1.14);
}

function drawSession(fleet: Fleet, random: Random, minute: number, index: number): SimulatedSession {
  const start = minute + Math.floor(random.uniform() * MINUTE_MS);
  const drawEach = (shares: Fleet["labels"]): Record<string, string> =>
    Object.fromEntries(
      Object.entries(shares).map(([name, values]) => [name, random.pick(Object.entries(values), ([, n]) => n)[0]]),
    );
  const updateLag = random.uniform();
  const release = fleet.releases.findLast(
    ({ time, rolloutMs = 0, share = 1 }) => updateLag <= share && time + updateLag * rolloutMs <= start,
  );
  return {
    start,
    fields: {
      sessionId: `s${fleet.seed}-${(minute / MINUTE_MS).toString(36)}-${index}`,
      userId: `user-${Math.floor(random.uniform() * 400)}`,
      service: fleet.service,
      environment: fleet.environment,
      model: random.pick(fleet.models, ({ share, from = 0 }) => (from <= start ? share : 0)).name,
      harnessVersion: release?.harnessVersion,
      labels: drawEach(fleet.labels),
      experiments: drawEach(fleet.experiments),
    },
  };
}

type RateFactors = (tool: SimulatedTool, model: string, time: number) => readonly number[];

/** How far each of a tool's error rates is from its usual one, on a model in an hour. */
function rateFactors({ seed, spread }: Fleet): RateFactors {
  const known = new Map<string, number[]>();
  const normalFor = (key: string): number => new Random(seed, key).normal();
  function factorOf(series: string, hour: number): number {
    const step = Math.floor(hour / WANDER_HOURS);
    const angle = (hour / WANDER_HOURS - step) * (Math.PI / 2);
    const wander =
      Math.cos(angle) * normalFor(`${series} ${step}`) + Math.sin(angle) * normalFor(`${series} ${step + 1}`);
    return Math.exp(spread.models * normalFor(series) + spread.hours * wander);
  }
  return ({ name, errors }, model, time) => {
    const hour = Math.floor(time / HOUR_MS);
    const key = `${name} ${model} ${hour}`;
    const factors = known.get(key) ?? errors.map((_, index) => factorOf(`${name} ${model} ${index}`, hour));
    known.set(key, factors);
    return factors;
  };
}

function* callsOf(
  fleet: Fleet,
  { start, fields }: SimulatedSession,
  factorsOf: RateFactors,
  range: TimeRange,
): Generator<[number, SimulatedEvent]> {
  const random = new Random(fleet.seed, fields.sessionId);
  const length = Math.ceil(MEDIAN_CALLS * random.logNormal(0.8));
  const proneness = random.logNormal(fleet.spread.sessions) / Math.exp(fleet.spread.sessions ** 2 / 2);
  const repositorySize = random.logNormal(0.6);
  const repeats = random.uniform() < fleet.stuckShare ? 15 + Math.floor(50 * random.uniform()) : 0;
  const incidents = fleet.incidents.filter((incident) => concerns(incident, fields));
  const end = Math.min(range.to, start + MAX_SESSION_MS);

  let tool = random.pick(fleet.tools, ({ share }) => share);
  let variable = 0;
  for (let index = 0, time = start; index < length + repeats && time < end; index++) {
    const isStuck = index >= length;
    if (!isStuck) tool = random.pick(fleet.tools, ({ share }) => share);
    if (!isStuck) variable = Math.floor(random.uniform() * 900);
    const [chance, pace] = [random.uniform(), random.logNormal(0.5)];
    const active = incidents.filter(
      (one) => (one.tool ?? tool.name) === tool.name && one.from <= time && time < (one.to ?? end),
    );
    if (time >= range.from && !active.some(({ silent }) => silent)) {
      const factors = factorsOf(tool, fields.model, time);
      const usualFactor = (errorIndex: number): number => proneness * (factors[errorIndex] ?? 1);
      const error = isStuck ? tool.errors[0] : drawError(chance, tool, active, usualFactor);
      const slowdown = active.reduce((product, incident) => product * (incident.slowdown ?? 1), 1);
      const durationMs = Math.round(tool.medianMs * repositorySize * pace * slowdown);
      const call = {
        type: "tool_call",
        id: `c${index}`,
        time: iso(time),
        ...fields,
        tool: tool.name,
        durationMs,
      } as const;
      yield [time, { ...call, ...outcomeOf(tool, error, variable) }];
    }
    time += 1 + Math.round(random.exponential(MEAN_PAUSE_MS));
  }
}

function concerns(incident: Incident, fields: SimulatedSession["fields"]): boolean {
  const includes = (all: Record<string, string>, some: Record<string, string> = {}): boolean =>
    Object.entries(some).every(([name, value]) => all[name] === value);
  return (
    (incident.model ?? fields.model) === fields.model &&
    (incident.harnessVersion ?? fields.harnessVersion) === fields.harnessVersion &&
    includes(fields.labels, incident.labels) &&
    includes(fields.experiments, incident.experiments)
  );
}

function drawError(
  chance: number,
  tool: SimulatedTool,
  incidents: readonly Incident[],
  usualFactor: (errorIndex: number) => number,
): SimulatedError | undefined {
  let left = chance;
  const strikes = (rate: number): boolean => {
    left -= rate;
    return left < 0;
  };
  return (
    incidents.find(({ error }) => strikes(error?.rate ?? 0))?.error ??
    tool.errors.find(({ rate }, index) => strikes(rate * usualFactor(index)))
  );
}

function outcomeOf(
  tool: SimulatedTool,
  failure: SimulatedError | undefined,
  variable: number,
): Pick<ToolCall, "status" | "error" | "arguments"> {
  const fill = (text: string): string => text.replaceAll("{n}", `${variable}`);
  const values = Object.fromEntries(Object.entries(tool.arguments ?? {}).map(([key, text]) => [key, fill(text)]));
  if (!failure) return { status: "ok", arguments: values };
  const { rate: _, ...error } = failure;
  return { status: "error", arguments: values, error: { ...error, message: fill(error.message ?? "") } };
}
