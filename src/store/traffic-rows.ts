import { LATENCY_BLOCK_MS, type Minute, type PairMinute } from "../detect/detector.ts";
import type { ScopeTraffic } from "../detect/engine.ts";
import type { ResultSizes } from "../detect/result-sizes.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { MINUTE_MS } from "../shared/time.ts";
import type { LatencyHistogram } from "./latency.ts";

type Names = [service: string, environment: string, tool: string];
type CallsRow = [...Names, model: string, byMinute: [minutes: number[], calls: number[], liveCalls: number[]]];
type FailuresRow = [...Names, model: string, errorClass: string, groupId: string, [number, number, number][]];
type LatenciesRow = [...Names, model: string, blockStart: number, sessions: LatencyHistogram];
type SizesRow = [...Names, blockStart: number, buckets: ResultSizes["buckets"]];

/** The store's answers for a span of minutes, still as JSONCompact text, so that another thread can parse them. */
export interface TrafficRows {
  failures: string;
  calls: string;
  latencies?: string | undefined;
  sizes?: string | undefined;
}

/** How many tools and models had calls. The count stands after the rows, so they need not be parsed. */
export const seriesIn = ({ calls }: TrafficRows): number =>
  Number(/"rows": (\d+)[^[\]]*$/.exec(calls.slice(-500))?.[1]);

const rowsOf = <Row>(text: string | undefined): Row[] => (text ? JSON.parse(text).data : []);

const seriesKey = ([service, environment, tool, model]: readonly [...Names, string, ...unknown[]]): string =>
  JSON.stringify([service, environment, tool, model]);

/** What the minute detectors take. The spans must not overlap. `admit` says which series may have a baseline. */
export function toTraffic(
  spans: readonly TrafficRows[],
  admit: (series: { key: string; lastAt: number }) => boolean,
): ScopeTraffic[] {
  const scopes = new Map<string, ScopeTraffic>();
  function minutesOf(service: string, environment: string): (start: number) => Minute {
    const { minutes } = entryOf(scopes, pairKey(service, environment), () => ({
      service,
      environment,
      minutes: new Map(),
    }));
    return (start) =>
      entryOf(minutes, start, () => ({ start, pairs: [], latencies: [], isBackfill: true, isDowntime: false }));
  }

  for (const span of spans) {
    const failures = new Map<string, FailuresRow[]>();
    for (const row of rowsOf<FailuresRow>(span.failures)) entryOf(failures, seriesKey(row), () => []).push(row);
    for (const row of rowsOf<CallsRow>(span.calls)) {
      const [service, environment, tool, model, [minutes, totals, live]] = row;
      const [minuteAt, key] = [minutesOf(service, environment), seriesKey(row)];
      const isPastLimit = !admit({ key, lastAt: (minutes.at(-1) ?? 0) * MINUTE_MS });
      const pairs = minutes.map((number, index) => {
        const minute = minuteAt(number * MINUTE_MS);
        const pair: PairMinute = { tool, model, calls: totals[index] ?? 0, failures: [], isPastLimit };
        minute.pairs.push(pair);
        minute.isBackfill &&= live[index] === 0;
        return pair;
      });
      for (const own of failures.get(key) ?? []) addFailures(pairs, minutes, own);
    }
    const lastMinuteOf = (blockStart: number): number => blockStart + LATENCY_BLOCK_MS - MINUTE_MS;
    for (const row of rowsOf<LatenciesRow>(span.latencies)) {
      const [service, environment, tool, model, blockStart, sessions] = row;
      if (!admit({ key: seriesKey(row), lastAt: blockStart })) continue;
      minutesOf(service, environment)(lastMinuteOf(blockStart)).latencies.push({ tool, model, sessions });
    }
    for (const [service, environment, tool, blockStart, buckets] of rowsOf<SizesRow>(span.sizes)) {
      const minute = minutesOf(service, environment)(lastMinuteOf(blockStart));
      minute.resultSizes ??= [];
      minute.resultSizes.push({ tool, buckets });
    }
  }
  return [...scopes.values()];
}

/** Both the pairs and the row's counts are in the order of their minutes. */
function addFailures(pairs: readonly PairMinute[], minutes: readonly number[], row: FailuresRow): void {
  const [, , , , errorClass, groupId, counts] = row;
  let index = 0;
  for (const [minute, session, count] of counts) {
    while ((minutes[index] ?? minute) < minute) index++;
    if (minutes[index] === minute) pairs[index]?.failures.push({ errorClass, groupId, session, count });
  }
}
