import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Navigate, useParams } from "react-router";
import type { GroupDetail } from "../../../groups/group-detail.ts";
import type { GroupCost } from "../../../model/cost.ts";
import { formatCompact, formatCount, formatDuration, formatPercent } from "../../../shared/format.ts";
import type { GroupShare } from "../../../store/groups.ts";
import { path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { classColor } from "../../charts/colors.ts";
import { reader } from "../../charts/points.ts";
import { TimeChart } from "../../charts/time-chart.tsx";
import { useMarks } from "../../charts/use-marks.ts";
import { Page } from "../../shell/page.tsx";
import { ClassBadge, HiddenBadge, Meter, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { rangeParams, useView } from "../../view/view.ts";
import { Brief } from "../repairs/brief.tsx";
import { GroupRepair } from "../repairs/progress.tsx";
import { CallDetails } from "../sessions/call-details.tsx";
import { ClassCard } from "./class-card.tsx";
import { CostCard } from "./cost.tsx";
import { FaultsCard } from "./invalid-arguments.tsx";
import { WordingsCard } from "./wordings.tsx";

export function GroupPage(): ReactNode {
  const { id = "" } = useParams();
  const detail = useApi<GroupDetail>(path`groups/${id}`, { ...rangeParams(useView().range), cost: "false" });
  return (
    <Page
      title={detail.data?.group.tool ?? "Error group"}
      parent={{ label: "Error groups", to: "/groups" }}
      filters={[]}
    >
      <Loaded query={detail} height={480}>
        {(loaded) => <Group {...loaded} wasMerged={loaded.group.id !== id && !detail.isPlaceholderData} />}
      </Loaded>
    </Page>
  );
}

function Group(detail: GroupDetail & { wasMerged: boolean }): ReactNode {
  const { group, decision, mergedInto, series, samples, byModel, byVersion } = detail;
  const { range, get, href } = useView();
  // A link from an old message names no range, and should still show something.
  if (Date.parse(group.lastSeen) < range.from && range.key !== "all" && !get("range") && !get("from")) {
    return <Navigate to={href(path`/groups/${group.id}`, { range: "all" })} replace />;
  }
  return (
    <>
      <div className="hero">
        <div className="stack tight">
          <div className="row">
            <ClassBadge name={group.errorClass} />
            <HiddenBadge count={group.hiddenCount} of={group.count} />
            <ScopeBadges of={group} />
            <ViewLink to={path`/tools/${group.tool}`}>{group.tool}</ViewLink>
          </div>
          <h2>{group.title}</h2>
          {group.overflow && <p className="muted">Unrelated errors that came past the limit on groups.</p>}
          {detail.wasMerged && <p className="muted">The group in this link was merged into this one.</p>}
          {mergedInto && (
            <p className="muted">
              Its errors are now counted in <ViewLink to={path`/groups/${mergedInto}`}>another group</ViewLink>.
            </p>
          )}
        </div>
      </div>
      <Stats>
        <Stat label="Failed calls" basis="Since it was first seen">
          {formatCount(group.count)}
        </Stat>
        <Stat label="Sessions" basis="Since it was first seen">
          {formatCount(group.sessions)}
        </Stat>
        <Stat label="First seen" basis={<Time at={group.firstSeen} exact />}>
          <Time at={group.firstSeen} />
        </Stat>
        <Stat label="Last seen" basis={<Time at={group.lastSeen} exact />}>
          <Time at={group.lastSeen} />
        </Stat>
      </Stats>
      <div className="with-aside">
        <div className="stack">
          <Card title="Failed calls">
            {series.length > 0 ? <Counts {...detail} /> : <NoCalls title="None in this range" />}
          </Card>
          <Costs group={group} />
          {series.length > 0 && <Samples samples={samples} />}
          <Brief id={group.id} />
        </div>
        <div className="stack">
          <GroupRepair group={group} />
          {!group.overflow && <ClassCard group={group} decision={decision} />}
          {!group.overflow && !mergedInto && <WordingsCard group={group} />}
          <Shares title="By harness version" shares={byVersion} />
          <Shares title="By model" shares={byModel} />
        </div>
      </div>
    </>
  );
}

function Counts({ group, series, stepMs }: GroupDetail): ReactNode {
  const { range, zoom } = useView();
  const { id, service, environment, tool, errorClass } = group;
  const marks = useMarks({ ...rangeParams(range), service, environment, tool });
  const count = reader(series, (point) => point.count);
  const name = `Failed calls per ${formatDuration(stepMs)}`;
  return (
    <TimeChart
      label={name}
      range={{ ...range, stepMs }}
      curves={[{ name, color: classColor(errorClass), filled: true, at: (time) => count(time) ?? 0 }]}
      marks={marks(({ groups }) => groups.some((grown) => grown.id === id))}
      format={formatCompact}
      onZoom={zoom}
      height={160}
    />
  );
}

/** These read single calls, so they load apart and refresh less often. */
function Costs({ group: { id, service, environment, tool, byClass } }: Pick<GroupDetail, "group">): ReactNode {
  const asked = { ...rangeParams(useView().range), groupId: id, service, environment, tool };
  return (
    <>
      <Loaded query={useApi<Listed<"costs", GroupCost>>("costs", asked, SLOW_REFRESH_MS)} height={240}>
        {({ costs: [cost] }) => cost && <CostCard cost={cost} />}
      </Loaded>
      {byClass.InvalidArguments && <FaultsCard asked={asked} />}
    </>
  );
}

function Samples({ samples: newest }: Pick<GroupDetail, "samples">): ReactNode {
  // Once the reader pages through them, a refresh must not shift them.
  const [held, setHeld] = useState<{ samples: typeof newest; index: number }>();
  const { samples, index } = held ?? { samples: newest, index: 0 };
  const sample = samples[index];
  const step = (by: number, label: string, icon: ReactNode): ReactNode => (
    <button
      type="button"
      className="button"
      aria-label={label}
      disabled={!samples[index + by]}
      onClick={() => setHeld(index + by > 0 ? { samples, index: index + by } : undefined)}
    >
      {icon}
    </button>
  );
  return (
    <Card
      title={sample ? `Sample ${index + 1} of ${samples.length}` : "Samples"}
      actions={
        <>
          {step(-1, "Newer sample", <ChevronLeft size={14} />)}
          {step(1, "Older sample", <ChevronRight size={14} />)}
        </>
      }
    >
      {sample ? (
        <CallDetails call={sample} from="group" />
      ) : (
        <Empty title="These calls have expired">Their totals are kept.</Empty>
      )}
    </Card>
  );
}

function Shares({ title, shares }: { title: string; shares: readonly GroupShare[] }): ReactNode {
  if (shares.every(({ value }) => !value)) return null;
  const highest = Math.max(...shares.map(({ count, toolCalls }) => count / toolCalls));
  return (
    <Card title={title} note="As a share of the tool's calls">
      <div className="shares">
        {shares.slice(0, 8).map(({ value, count, toolCalls }) => (
          <div key={value}>
            <span className="clip">{value || "Not given"}</span>
            <span className="note">
              {formatCount(count)} of {formatCompact(toolCalls)}
            </span>
            <b>{formatPercent(count / toolCalls)}</b>
            <Meter share={count / toolCalls / highest} />
          </div>
        ))}
      </div>
    </Card>
  );
}
