import { Check, CornerDownRight, ListTree, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { UNKNOWN } from "../../../events/error-classes.ts";
import type { TimelinePage } from "../../../server/routes/timeline.ts";
import { counted, formatClockSeconds, formatCount, formatDuration } from "../../../shared/format.ts";
import { ALL_TIME, type TimeRange } from "../../../shared/time.ts";
import type { StoredCall } from "../../../store/calls.ts";
import type { TimelineTotals } from "../../../store/timeline.ts";
import { path } from "../../api/client.ts";
import { useApi } from "../../api/use-api.ts";
import { Page } from "../../shell/page.tsx";
import { ClassBadge, HiddenBadge, Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { formatLatency } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { rangeParams, usePathName, useView } from "../../view/view.ts";
import { Breaks, useBreaks } from "../reasoning/cache.tsx";
import { Losses, useLosses } from "../reasoning/preserved.tsx";
import { CallDetails } from "./call-details.tsx";

const CALLS_PER_PAGE = 1000;
const SHOWN = [
  ["", "All calls"],
  ["failed", "Failed"],
] as const;

export function SessionPage(): ReactNode {
  const id = usePathName();
  const { get } = useView();
  const step = get("step");
  const listed = useApi<TimelinePage>(path`sessions/${id}/calls`, {
    ...usePage(CALLS_PER_PAGE),
    subagents: true,
    failed: get("show") !== undefined,
    call: get("page") ? undefined : get("call"),
  });
  return (
    <Page title={id} parent={{ label: "Sessions", to: "/sessions" }}>
      <Loaded query={listed} height={480}>
        {({ totals, ...page }) => (
          <>
            {totals && <Totals {...totals} />}
            {step && <ModelFaults key={step} sessionId={id} eventId={step} />}
            <ModelFaults sessionId={id} />
            {totals ? (
              <Timeline {...page} totals={totals} />
            ) : (
              <Empty icon={ListTree} title="No tool calls are stored for this session">
                It made none, or they have expired or been erased.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Timeline({
  sessionId,
  calls,
  totals,
  offset,
  nextOffset,
}: TimelinePage & { totals: TimelineTotals }): ReactNode {
  const { get, set } = useView();
  const parent = totals.parentSessionId;
  const span = {
    from: Math.min(...calls.map(({ startedAt }) => Date.parse(startedAt))),
    to: Math.max(...calls.map(({ startedAt, durationMs }) => Date.parse(startedAt) + (durationMs ?? 0))),
  };
  return (
    <Card
      title="Timeline"
      note={
        parent ? (
          <>
            A subagent of <ViewLink to={path`/sessions/${parent}`}>{parent}</ViewLink>
          </>
        ) : (
          "When each call began, in UTC"
        )
      }
      actions={
        <Segments label="Show" value={get("show") ?? ""} options={SHOWN} onChange={(show) => set({ show, call: "" })} />
      }
      flush
    >
      <div>
        {calls.map((call) => (
          <CallRow
            key={JSON.stringify([call.sessionId, call.id])}
            call={call}
            span={span}
            isOfSubagent={call.sessionId !== sessionId}
            isLinked={call.sessionId === sessionId && call.id === get("call")}
          />
        ))}
        {calls.length === 0 && <Empty icon={Check} title={offset > 0 ? "There are no more calls" : "No call failed"} />}
      </div>
      <Pager nextOffset={nextOffset} shown={Math.floor(offset / CALLS_PER_PAGE) + 1} />
    </Card>
  );
}

/** Shown only for a session that lost reasoning or broke the cache. With `eventId`, for that model call alone. */
function ModelFaults({ sessionId, eventId }: { sessionId: string; eventId?: string }): ReactNode {
  const filter = { sessionId, eventId, ...rangeParams(ALL_TIME) };
  const hasLosses = Boolean(useLosses(filter).data?.reasoning.length);
  const hasBreaks = Boolean(useBreaks(filter).data?.breaks.length);
  if (!hasLosses && !hasBreaks) return null;
  return (
    <div className="columns">
      {hasLosses && <Losses filter={filter} title={eventId && "The step that lost reasoning"} />}
      {hasBreaks && <Breaks filter={filter} title={eventId && "The step that broke the cache"} />}
    </div>
  );
}

function Totals(totals: TimelineTotals): ReactNode {
  const { calls, failed, unknownFailures, subagents, durationMs, startedAt, endedAt, models, harnessVersions } = totals;
  return (
    <Stats>
      <Stat
        label={subagents > 0 ? `Tool calls, with ${counted(subagents, "subagent")}` : "Tool calls"}
        basis={`${formatDuration(durationMs)} spent in tools`}
      >
        {formatCount(calls)}
      </Stat>
      <Stat label="Failed" basis={`${formatCount(unknownFailures)} of them Unknown`}>
        {formatCount(failed)}
      </Stat>
      <Stat
        label="Length"
        basis={
          <>
            From <Time at={startedAt} exact />
          </>
        }
      >
        {formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}
      </Stat>
      <Stat label="Model" basis={harnessVersions.length > 0 && `Harness ${harnessVersions.join(", ")}`}>
        <span className="words">{models.join(", ")}</span>
      </Stat>
    </Stats>
  );
}

function reveal(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "center" });
}

interface CallRowProps {
  call: StoredCall;
  span: TimeRange;
  isLinked: boolean;
  isOfSubagent: boolean;
}

function CallRow({ call, span, isLinked, isOfSubagent }: CallRowProps): ReactNode {
  const [isOpen, setOpen] = useState(isLinked);
  const { error, durationMs } = call;
  const start = Date.parse(call.startedAt);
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
        <span className="title clip">
          {isOfSubagent && <CornerDownRight size={13} className="muted" aria-label="By a subagent" />} {call.tool}
        </span>
        <span className="row">
          {isOfSubagent && <span className="clip note">{call.sessionId}</span>}
          {error && <ClassBadge name={error.class} />}
          {call.hidden && <HiddenBadge count={1} />}
          {(error || call.program) && <span className="clip note">{error?.title ?? call.program}</span>}
        </span>
        <span className={`track ${tone}`}>
          <span style={{ left: percent(start - span.from), width: percent(durationMs ?? 0) }} />
        </span>
        <span className="note">{formatLatency(durationMs)}</span>
      </summary>
      {isOpen && <CallDetails call={call} from="session" isOfSubagent={isOfSubagent} />}
    </details>
  );
}
