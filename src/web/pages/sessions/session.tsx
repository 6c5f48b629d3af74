import { Check, ListTree, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useParams } from "react-router";
import { UNKNOWN } from "../../../events/error-classes.ts";
import { formatClockSeconds, formatCount, formatDuration } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import { ALL_TIME, type TimeRange } from "../../../shared/time.ts";
import type { StoredCall } from "../../../store/calls.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Page } from "../../shell/page.tsx";
import { ClassBadge, HiddenBadge, Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { formatLatency } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { rangeParams, useView } from "../../view/view.ts";
import { Breaks, useBreaks } from "../reasoning/cache.tsx";
import { Losses, useLosses } from "../reasoning/preserved.tsx";
import { CallDetails } from "./call-details.tsx";

const CALLS_PER_PAGE = 1000;
const SHOWN = [
  ["", "All calls"],
  ["failed", "Failed"],
] as const;

export function SessionPage(): ReactNode {
  const { id = "" } = useParams();
  const { get, set } = useView();
  const page = usePage(CALLS_PER_PAGE);
  const listed = useApi<Listed<"calls", StoredCall>>(path`sessions/${id}/calls`, { ...page });
  return (
    <Page title={id} parent={{ label: "Sessions", to: "/sessions" }}>
      <Loaded query={listed} height={480}>
        {({ calls, nextOffset }) => {
          const [first] = calls;
          if (!first) {
            return (
              <>
                <ModelFaults sessionId={id} />
                <Empty icon={ListTree} title="No tool calls are stored for this session">
                  It made none, or they have expired or been erased.
                </Empty>
              </>
            );
          }
          const span = {
            from: Date.parse(first.time),
            to: Math.max(...calls.map(({ time, durationMs }) => Date.parse(time) + (durationMs ?? 0))),
          };
          const shown = get("show") ? calls.filter(({ error }) => error) : calls;
          const parent = first.parentSessionId;
          return (
            <>
              <Totals calls={calls} span={span} isWhole={nextOffset === null && page.offset === 0} />
              <ModelFaults sessionId={id} />
              <Card
                title="Timeline"
                note={
                  parent ? (
                    <>
                      A subagent of <ViewLink to={path`/sessions/${parent}`}>{parent}</ViewLink>
                    </>
                  ) : (
                    "Times are in UTC"
                  )
                }
                actions={
                  <Segments
                    label="Show"
                    value={get("show") ?? ""}
                    options={SHOWN}
                    onChange={(show) => set({ show, page: get("page") })}
                  />
                }
                flush
              >
                <div>
                  {shown.map((call) => (
                    <CallRow key={call.id} call={call} span={span} isLinked={call.id === get("call")} />
                  ))}
                  {shown.length === 0 && <Empty icon={Check} title="No call failed" />}
                </div>
                <Pager nextOffset={nextOffset} />
              </Card>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** Shown only for a session that lost reasoning or broke the cache. */
function ModelFaults({ sessionId }: { sessionId: string }): ReactNode {
  const filter = { sessionId, ...rangeParams(ALL_TIME) };
  const hasLosses = Boolean(useLosses(filter).data?.reasoning.length);
  const hasBreaks = Boolean(useBreaks(filter).data?.breaks.length);
  if (!hasLosses && !hasBreaks) return null;
  return (
    <div className="columns">
      {hasLosses && <Losses filter={filter} />}
      {hasBreaks && <Breaks filter={filter} />}
    </div>
  );
}

function Totals({
  calls,
  span,
  isWhole,
}: {
  calls: readonly StoredCall[];
  span: TimeRange;
  isWhole: boolean;
}): ReactNode {
  const errors = calls.flatMap(({ error }) => error ?? []);
  const distinct = (read: (call: StoredCall) => string | null): string =>
    [...new Set(calls.flatMap((call) => read(call) ?? []))].join(", ");
  const versions = distinct(({ harnessVersion }) => harnessVersion);
  return (
    <Stats>
      <Stat
        label={isWhole ? "Tool calls" : "Tool calls on this page"}
        basis={`${formatDuration(sumOf(calls, ({ durationMs }) => durationMs ?? 0))} spent in tools`}
      >
        {formatCount(calls.length)}
      </Stat>
      <Stat label="Failed" basis={`${errors.filter((error) => error.class === UNKNOWN).length} of them Unknown`}>
        {formatCount(errors.length)}
      </Stat>
      <Stat
        label="Length"
        basis={
          <>
            From <Time at={span.from} exact />
          </>
        }
      >
        {formatDuration(span.to - span.from)}
      </Stat>
      <Stat label="Model" basis={versions && `Harness ${versions}`}>
        <span className="words">{distinct(({ model }) => model)}</span>
      </Stat>
    </Stats>
  );
}

function reveal(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "center" });
}

function CallRow({ call, span, isLinked }: { call: StoredCall; span: TimeRange; isLinked: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(isLinked);
  const { error, durationMs } = call;
  const start = Date.parse(call.time);
  const percent = (ms: number): string => `${(100 * ms) / Math.max(1, span.to - span.from)}%`;
  const tone = error ? (error.class === UNKNOWN ? "bad" : "warn") : "accent";
  return (
    <details
      className="call-details"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
      ref={isLinked ? reveal : undefined}
    >
      <summary className="call">
        {error ? (
          <X size={14} className={tone} aria-label="Failed" />
        ) : (
          <Check size={14} className="muted" aria-label="Succeeded" />
        )}
        <span className="note">{formatClockSeconds(start)}</span>
        <span className="title clip">{call.tool}</span>
        <span className="row">
          {error && <ClassBadge name={error.class} />}
          {call.hidden && <HiddenBadge count={1} />}
          {(error || call.program) && <span className="clip note">{error?.title ?? call.program}</span>}
        </span>
        <span className={`track ${tone}`}>
          <span style={{ left: percent(start - span.from), width: percent(durationMs ?? 0) }} />
        </span>
        <span className="note">{formatLatency(durationMs)}</span>
      </summary>
      {isOpen && <CallDetails call={call} from="session" />}
    </details>
  );
}
