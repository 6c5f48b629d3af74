import type { ReactNode } from "react";
import type { AlertView } from "../../../alerts/view.ts";
import type { Band } from "../../../detect/band.ts";
import { hiddenNote } from "../../../model/failure-counts.ts";
import { suspectVersion } from "../../../model/release.ts";
import { counted, formatCount, formatDuration, formatPercent } from "../../../shared/format.ts";
import { ceilTo, DAY_MS, HOUR_MS, MINUTE_MS } from "../../../shared/time.ts";
import type { Series } from "../../../store/series.ts";
import type { Params } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { BandChart, CallsChart, type Frame, LatencyChart } from "../../charts/health-charts.tsx";
import { useMarks } from "../../charts/use-marks.ts";
import { Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { formatRange } from "../../ui/format.ts";
import { Loaded } from "../../ui/states.tsx";
import { fitted, type Range } from "../../view/range.ts";
import { rangeParams, stepParams, useView } from "../../view/view.ts";
import { ExperimentResults } from "../experiments/experiment.tsx";
import { Breaks, Cache } from "../reasoning/cache.tsx";
import { Losses, Preserved } from "../reasoning/preserved.tsx";
import { ReleaseResults } from "../releases/release.tsx";
import { SuspectBadge } from "./alert-list.tsx";

const MIN_LEAD_MS = 6 * HOUR_MS;
const MAX_CHART_MS = 90 * DAY_MS;

/** What broke, since when, for whom and why. */
export function EvidenceStats({ alert }: { alert: AlertView }): ReactNode {
  const { end } = useView();
  const { evidence, since, resolvedAt, suspects, deploy } = alert;
  const { failures, calls, sessions, baselineRate } = evidence;
  const usually = baselineRate === null ? "" : `, usually ${formatPercent(baselineRate)}`;
  return (
    <Stats>
      {alert.measure !== "experiment" && calls > 0 && failures > 0 && (
        <Stat
          label="Calls affected"
          basis={`${formatCount(failures)} of ${counted(calls, "call")}${hiddenNote(evidence.hiddenFailures ?? 0, failures)}${usually}`}
        >
          {formatPercent(failures / calls)}
        </Stat>
      )}
      <Stat
        label={resolvedAt ? "Lasted" : "Going on for"}
        basis={
          <>
            Since <Time at={since} exact />
          </>
        }
      >
        {formatDuration(Math.max(0, (resolvedAt ? Date.parse(resolvedAt) : end) - Date.parse(since)))}
      </Stat>
      {sessions > 0 && (
        <Stat label="Sessions affected" basis={alert.model ? `On ${alert.model}` : "Across models"}>
          {formatCount(sessions)}
        </Stat>
      )}
      <Stat
        label="Suspects"
        basis={
          deploy ? (
            <>
              Deploy at <Time at={deploy.time} exact />
            </>
          ) : (
            "No deploy came just before"
          )
        }
      >
        {suspects.length === 0 && <small>None stands out</small>}
        {suspects.map((suspect) => (
          <SuspectBadge key={suspect.dimension + suspect.value} {...suspect} />
        ))}
      </Stat>
    </Stats>
  );
}

/** From well before it began until a while after it ended. */
export function rangeAround({ since, resolvedAt }: AlertView, now: number): Range {
  const to = ceilTo(resolvedAt ? Math.min(now, Date.parse(resolvedAt) + 2 * HOUR_MS) : now, MINUTE_MS);
  const from = Date.parse(since) - Math.max(MIN_LEAD_MS, to - Date.parse(since));
  return fitted("custom", { from: Math.max(from, to - MAX_CHART_MS), to });
}

export function AlertChart({ alert }: { alert: AlertView }): ReactNode {
  const range = rangeAround(alert, useView().end);
  const { id, measure, service, environment, tool, model, errorClass } = alert;
  const filter = { ...stepParams(range), service, environment, tool, model };
  const frame = { range, height: 240, marks: useMarks(filter)((marked) => marked.id === id) };
  const ofModel = { ...rangeParams(range), service, environment, model };
  if (measure === "reasoning")
    return (
      <>
        <Preserved filter={ofModel} />
        <Losses filter={ofModel} />
      </>
    );
  if (measure === "cache")
    return (
      <>
        <Cache filter={ofModel} />
        <Breaks filter={ofModel} />
      </>
    );
  if (measure === "release") {
    return <ReleaseResults version={suspectVersion(alert)} service={service} environment={environment} />;
  }
  if (measure === "experiment" && alert.subject) {
    const name = alert.subject.slice(0, alert.subject.lastIndexOf("="));
    return <ExperimentResults name={name} service={service} environment={environment} />;
  }
  if (errorClass === null && measure !== "latency" && measure !== "calls") return null;
  return (
    <Card title={`${tool ?? "All tools"} on ${model ?? "all models"}`} note={formatRange(range)}>
      {errorClass === null ? (
        <Traffic isLatency={measure === "latency"} filter={filter} frame={frame} />
      ) : (
        <Rate filter={{ ...filter, errorClass }} frame={frame} />
      )}
    </Card>
  );
}

function Rate({ filter, frame }: { filter: Params; frame: Frame }): ReactNode {
  return (
    <Loaded query={useApi<{ bands: Band[] }>("baselines", filter)} height={264}>
      {({ bands: [band] }) => band && <BandChart {...frame} of={band} />}
    </Loaded>
  );
}

function Traffic({ isLatency, filter, frame }: { isLatency: boolean; filter: Params; frame: Frame }): ReactNode {
  const Chart = isLatency ? LatencyChart : CallsChart;
  return (
    <Loaded query={useApi<Listed<"series", Series>>("series", filter)} height={264}>
      {({ series: [series] }) => <Chart {...frame} points={series?.points ?? []} />}
    </Loaded>
  );
}
