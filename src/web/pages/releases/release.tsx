import type { ReactNode } from "react";
import { listText } from "../../../detect/release/wording.ts";
import type { Release } from "../../../model/release.ts";
import { counted, formatCount, formatPercent } from "../../../shared/format.ts";
import { ceilTo, HOUR_MS, MINUTE_MS } from "../../../shared/time.ts";
import { type Params, path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { ClassBadge, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { fitted, type Range } from "../../view/range.ts";
import { rangeParams, usePathName, useView } from "../../view/view.ts";
import { Comparisons } from "./comparisons.tsx";
import { TrafficCard } from "./traffic.tsx";
import { RECENT_VERDICT, VERDICTS, VerdictBadge } from "./verdict.tsx";

export function ReleasePage(): ReactNode {
  const version = usePathName();
  const { service, environment } = useView().scope;
  return (
    <Page title={version} parent={{ label: "Releases", to: "/releases" }} filters={SCOPE_FILTERS} timeless>
      <ReleaseResults version={version} service={service} environment={environment} />
    </Page>
  );
}

export function ReleaseResults(asked: Params): ReactNode {
  return (
    <Loaded
      query={useApi<Listed<"releases", Release>>("releases", { ...asked, ...RECENT_VERDICT }, SLOW_REFRESH_MS)}
      height={480}
    >
      {({ releases }) =>
        releases.map((one) => <Results key={JSON.stringify([one.service, one.environment])} release={one} />)
      }
    </Loaded>
  );
}

/** From a little before its first call until a little after its last. */
function rangeOf({ firstSeen, lastSeen }: Release, end: number): Range {
  const [first, last] = [Date.parse(firstSeen), Date.parse(lastSeen)];
  const lead = Math.max(HOUR_MS, (last - first) / 4);
  return fitted("custom", { from: first - lead, to: ceilTo(Math.min(last + lead, Math.max(last, end)), MINUTE_MS) });
}

function Results({ release }: { release: Release }): ReactNode {
  const { version, service, environment, verdict, reasons, comparedWith, baselineVersions } = release;
  const range = rangeOf(release, useView().end);
  const { tone, icon: Icon } = VERDICTS[verdict];
  const bases = { concurrent: "At the same time", previous: "The release before", nothing: "No older version" };
  return (
    <>
      <Stats>
        <Stat label="Verdict" basis={<VerdictBasis release={release} />}>
          <VerdictBadge release={release} /> <ScopeBadges of={release} />
        </Stat>
        <Stat label="Share of the traffic" basis="In the latest hour">
          {formatPercent(release.share)}
        </Stat>
        <Stat
          label="Sessions judged"
          basis={
            <>
              Since <Time at={release.firstSeen} exact />
            </>
          }
        >
          {formatCount(release.sessions)}
        </Stat>
        <Stat label="Compared with" basis={bases[comparedWith]}>
          <span className="words">{listText(baselineVersions) || "–"}</span>
        </Stat>
      </Stats>
      <Card title="Why" flush>
        <p className={`verdict ${tone}`}>
          <Icon size={18} /> {reasons[0]}
        </p>
        <ul className="items">
          {reasons.slice(1).map((reason) => (
            <li key={reason} className="muted">
              {reason}
            </li>
          ))}
        </ul>
      </Card>
      <NewGroups release={release} range={range} />
      <Comparisons release={release} />
      <TrafficCard scope={{ service, environment }} range={range} version={version} />
    </>
  );
}

function VerdictBasis({ release: { asOf, isFinal } }: { release: Release }): ReactNode {
  if (!asOf) return isFinal ? "Its rollout is over" : "It holds however often you look";
  return (
    <>
      On the calls until <Time at={asOf} exact />
    </>
  );
}

function NewGroups({ release, range }: { release: Release; range: Range }): ReactNode {
  if (release.newGroups.length === 0) return null;
  return (
    <Card
      title="Errors that it brought"
      note="First seen since this version came, and never on the versions that it is compared with."
      flush
    >
      <Table
        rows={release.newGroups}
        keyOf={({ id }) => id}
        columns={[
          {
            heading: "Error",
            kind: "main",
            cell: ({ id, title, tool }) => (
              <>
                <ViewLink
                  to={path`/groups/${id}`}
                  params={{ range: undefined, ...rangeParams(range) }}
                  className="title"
                >
                  {title}
                </ViewLink>
                <p className="note">{tool}</p>
              </>
            ),
          },
          { heading: "Class", optional: true, cell: ({ errorClass }) => <ClassBadge name={errorClass} /> },
          { heading: "Seen", kind: "number", cell: ({ count }) => counted(count, "time") },
        ]}
      />
    </Card>
  );
}
