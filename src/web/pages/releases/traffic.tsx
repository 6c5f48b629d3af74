import type { ReactNode } from "react";
import type { VersionTraffic } from "../../../model/release.ts";
import { counted } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import type { Params } from "../../api/client.ts";
import { useApi } from "../../api/use-api.ts";
import { seriesStyle } from "../../charts/colors.ts";
import { TimeChart } from "../../charts/time-chart.tsx";
import { useMarks } from "../../charts/use-marks.ts";
import { Card } from "../../ui/card.tsx";
import { formatRange, formatShare } from "../../ui/format.ts";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { Range } from "../../view/range.ts";
import { stepParams } from "../../view/view.ts";

/** With one for all the rest, as many as there are colours. */
const MAX_CURVES = 6;

interface TrafficProps {
  scope: Params;
  range: Range;
  /** Drawn filled, however little it has. */
  version?: string;
}

export function TrafficCard({ scope, range, version }: TrafficProps): ReactNode {
  const filter = { ...scope, ...stepParams(range) };
  const marks = useMarks(filter)(() => false);
  return (
    <Card title="Share of tool calls" note={formatRange(range)}>
      <Loaded query={useApi<{ versions: VersionTraffic[] }>("version-traffic", filter)} height={240}>
        {({ versions }) => {
          if (versions.length === 0) return <Empty title="No call in this time names its version" />;
          const shown = versions.filter(
            (one, index) => one.version === version || index >= versions.length - MAX_CURVES,
          );
          const others = versions.filter((one) => !shown.includes(one));
          const totalAt = callsAt(versions);
          const lines = [
            ...(others.length > 0 ? [{ name: "Earlier versions", at: callsAt(others) }] : []),
            ...shown.map((one) => ({ name: one.version, at: callsAt([one]) })),
          ];
          const curves = lines.map(({ name, at }, index) => ({
            name,
            ...seriesStyle(index),
            filled: name === version,
            at: (time: number) => (totalAt(time) > 0 ? at(time) / totalAt(time) : null),
          }));
          const basis = (time: number): string => counted(totalAt(time), "call");
          return (
            <TimeChart
              label="Each version's share of tool calls"
              {...{ range, curves, marks, basis }}
              format={formatShare}
              height={216}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}

function callsAt(versions: readonly VersionTraffic[]): (time: number) => number {
  const counts = versions.map(({ points }) => new Map(points.map(({ time, calls }) => [Date.parse(time), calls])));
  return (time) => sumOf(counts, (own) => own.get(time) ?? 0);
}
