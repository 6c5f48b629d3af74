import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { counted, formatCount } from "../../../shared/format.ts";
import type { Group } from "../../../store/groups.ts";
import type { Series } from "../../../store/series.ts";
import { type Params, path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { classColor } from "../../charts/colors.ts";
import { reader } from "../../charts/points.ts";
import { Sparkline } from "../../charts/sparkline.tsx";
import { ClassBadge, HiddenBadge, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { stepsOf } from "../../view/range.ts";
import { stepParams, useView } from "../../view/view.ts";

export function GroupTable({ groups, empty }: { groups: readonly Group[]; empty: ReactNode }): ReactNode {
  const { filter, range } = useView();
  const asked = { ...filter, ...stepParams(range), by: "groupId", key: groups.map(({ id }) => id) };
  const trends = useApi<Listed<"series", Series>>(groups.length > 0 ? "series" : null, asked).data?.series ?? [];

  function trend({ id, errorClass }: Group): ReactNode {
    const count = reader(trends.find(({ key }) => key === id)?.points ?? [], ({ calls }) => calls);
    const values = stepsOf(range).map((time) => count(time) ?? 0);
    return (
      <Sparkline
        label={`At most ${counted(Math.max(...values), "call")} at a time`}
        values={values}
        color={classColor(errorClass)}
      />
    );
  }
  return (
    <Table
      rows={groups}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { heading: "Error", kind: "main", cell: (group) => <GroupTitle group={group} /> },
        { heading: "Trend", optional: true, cell: trend },
        { heading: "Calls", kind: "number", cell: ({ count }) => formatCount(count) },
        { heading: "Sessions", kind: "number", optional: true, cell: ({ sessions }) => formatCount(sessions) },
        { heading: "Last seen", kind: "number", optional: true, cell: ({ lastSeen }) => <Time at={lastSeen} /> },
      ]}
    />
  );
}

export function GroupTitle({
  group,
}: {
  group: Pick<Group, "id" | "title" | "errorClass" | "tool"> & Partial<Group>;
}): ReactNode {
  return (
    <div className="stack tight">
      <ViewLink to={path`/groups/${group.id}`} className="title clamp">
        {group.title}
      </ViewLink>
      <div className="row note">
        <ClassBadge name={group.errorClass} />
        <HiddenBadge count={group.hiddenCount} of={group.count} />
        <ScopeBadges of={group} />
        <span className="clip">{group.tool}</span>
      </div>
    </div>
  );
}

export function TopGroups({ title, narrowed }: { title: string; narrowed: Params }): ReactNode {
  const listed = useApi<Listed<"groups", Group>>("groups", { ...useView().filter, ...narrowed, limit: 6 });
  return (
    <Card
      title={title}
      actions={
        <ViewLink to="/groups" params={narrowed}>
          See all
        </ViewLink>
      }
      flush
    >
      <Loaded query={listed}>
        {({ groups }) => <GroupTable groups={groups} empty={<Empty icon={CircleCheck} title="None in this range" />} />}
      </Loaded>
    </Card>
  );
}
