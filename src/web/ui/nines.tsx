import { CircleCheck, CircleDashed, type LucideIcon, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { UNKNOWN } from "../../events/error-classes.ts";
import { type FailureCounts, hiddenNote, unknownOf } from "../../model/failure-counts.ts";
import { counted, formatCompact, formatCount, formatPercent } from "../../shared/format.ts";
import { formatNines, type Nines } from "../../shared/nines.ts";
import type { Health } from "../../store/tools.ts";
import { Stat, Stats } from "./card.tsx";
import { formatLatency } from "./format.ts";

export const LEVELS = {
  bad: { icon: OctagonAlert, label: "Under 2 nines" },
  warn: { icon: TriangleAlert, label: "2 to 3" },
  good: { icon: CircleCheck, label: "3 or more" },
  neutral: { icon: CircleDashed, label: "Too few calls to tell" },
} satisfies Record<string, { icon: LucideIcon; label: string }>;

/** A low bound alone is no fault of the tool: it only says that the sample is small. */
export function levelOf({ nines, ninesIsBound, ninesHigh }: Nines): keyof typeof LEVELS {
  const shown = ninesIsBound ? nines : Number(nines.toFixed(1));
  if (shown >= 3) return "good";
  if (ninesIsBound) return ninesHigh !== null && ninesHigh < 2 ? "bad" : "neutral";
  return shown < 2 ? "bad" : "warn";
}

const hiddenUnknown = (of: FailureCounts): string => hiddenNote(of.hiddenByClass?.[UNKNOWN] ?? 0, unknownOf(of));

export function describeInterval({ ninesLow, ninesHigh }: Nines): string {
  if (ninesHigh === null) return "No Unknown failure, so a lower bound";
  return `95% interval ${ninesLow.toFixed(1)} to ${ninesHigh.toFixed(1)}`;
}

export function NinesChip({ of }: { of: Nines & FailureCounts & { calls: number } }): ReactNode {
  const level = levelOf(of);
  const { icon: Icon } = LEVELS[level];
  const sample = `${formatCount(unknownOf(of))} Unknown${hiddenUnknown(of)} in ${counted(of.calls, "call")}`;
  return (
    <span className={`nines ${level}`} title={`${sample}. ${describeInterval(of)}.`}>
      <Icon size={13} />
      <b>{formatNines(of)}</b>
      <small>{of.ninesIsBound && unknownOf(of) > 0 ? `${unknownOf(of)}/${of.calls}` : formatCompact(of.calls)}</small>
    </span>
  );
}

export function HealthStats({ of, children }: { of: Health; children?: ReactNode }): ReactNode {
  const { latency } = of;
  const failed = of.failures + of.hiddenFailures;
  return (
    <Stats>
      <Stat label="Reliability" basis={describeInterval(of)}>
        {formatNines(of)} <small>nines</small>
      </Stat>
      <Stat label="Unknown failures" basis={`${formatPercent(unknownOf(of) / of.calls)} of calls${hiddenUnknown(of)}`}>
        {formatCount(unknownOf(of))}
      </Stat>
      <Stat
        label="Success rate"
        basis={`${formatCount(failed)} of ${counted(of.calls, "call")} failed${hiddenNote(of.hiddenFailures, failed)}`}
      >
        {formatPercent(of.successRate)}
      </Stat>
      <Stat
        label="Latency, p95"
        basis={`Median ${formatLatency(latency.p50Ms)}, ${formatCompact(latency.calls)} timed`}
      >
        {formatLatency(latency.p95Ms)}
      </Stat>
      {children}
    </Stats>
  );
}
