import { Rocket } from "lucide-react";
import type { ReactNode } from "react";
import type { Release } from "../../../model/release.ts";
import { counted, formatPercent } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Badge, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";
import { TrafficCard } from "./traffic.tsx";
import { RECENT_VERDICT, VerdictBadge } from "./verdict.tsx";

/** One that has no stored verdict is judged from its calls when it is asked for. */
const PAGE_SIZE = 8;

export function ReleasesPage(): ReactNode {
  const { scope, range } = useView();
  const { service, environment } = scope;
  const params = { service, environment, ...RECENT_VERDICT, ...usePage(PAGE_SIZE) };
  const listed = useApi<Listed<"releases", Release>>("releases", params, SLOW_REFRESH_MS);
  return (
    <Page title="Releases" filters={SCOPE_FILTERS}>
      <TrafficCard scope={scope} range={range} />
      <Card title="Versions" note="Each is judged on its whole rollout, against the older versions beside it." flush>
        <Loaded query={listed}>
          {({ releases, nextOffset }) => (
            <>
              <ul className="items">
                {releases.map((one) => (
                  <ReleaseItem key={JSON.stringify([one.service, one.environment, one.version])} release={one} />
                ))}
              </ul>
              {releases.length === 0 && (
                <Empty icon={Rocket} title="No version has been seen">
                  Put the version on each event: <code>{'"harnessVersion": "1.4.2"'}</code>
                </Empty>
              )}
              <Pager nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

function ReleaseItem({ release }: { release: Release }): ReactNode {
  const { version, service, environment, reasons, share, calls, firstSeen, newGroups, comparedWith, asOf } = release;
  return (
    <li className="stack tight">
      <div className="row spread">
        <div className="row">
          <ViewLink to={path`/releases/${version}`} params={{ service, environment }} className="title">
            {version}
          </ViewLink>
          <VerdictBadge release={release} />
          {comparedWith === "previous" && <Badge>Against the release before</Badge>}
          {newGroups.length > 0 && <Badge tone="warn">{counted(newGroups.length, "new error")}</Badge>}
          <ScopeBadges of={release} />
        </div>
        <span className="note">
          {share > 0 && `${formatPercent(share)} of the traffic, `}
          {counted(calls, "call")}, began <Time at={firstSeen} />
          {asOf && (
            <>
              , judged <Time at={asOf} />
            </>
          )}
        </span>
      </div>
      <p className="muted">{reasons[0]}</p>
    </li>
  );
}
