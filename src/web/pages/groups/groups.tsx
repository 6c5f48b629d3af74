import { ArrowDownWideNarrow, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { allByClass } from "../../../model/failure-counts.ts";
import type { Group } from "../../../store/groups.ts";
import type { ToolHealth } from "../../../store/tools.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Page } from "../../shell/page.tsx";
import { Filter, SearchBox, Select } from "../../ui/controls.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { FILTERS, useView } from "../../view/view.ts";
import { GroupTable } from "./group-table.tsx";

const ORDERS = [
  ["count", "Most calls"],
  ["sessions", "Most sessions"],
  ["lastSeen", "Last seen"],
  ["firstSeen", "Newest"],
] as const;

export function GroupsPage(): ReactNode {
  const { filter, get, set } = useView();
  const asked = Object.fromEntries(["search", "errorClass", "tool", "sort"].map((name) => [name, get(name)]));
  const listed = useApi<Listed<"groups", Group>>("groups", { ...filter, ...asked, ...usePage() });
  const failing =
    useApi<Listed<"tools", ToolHealth>>("tools", filter).data?.tools.filter(({ successRate }) => successRate < 1) ?? [];
  const distinct = (names: string[]): string[] => [...new Set(names)].sort();
  const empty = (
    <Empty icon={SearchX} title="No error group matches">
      Try a longer range, or fewer filters.
    </Empty>
  );
  return (
    <Page title="Error groups" filters={FILTERS}>
      <section className="card" aria-label="Error groups">
        <header>
          <SearchBox label="Search errors" />
          <div className="row">
            <Filter
              name="errorClass"
              label="Class"
              all="All classes"
              values={distinct(failing.flatMap((row) => Object.keys(allByClass(row))))}
            />
            <Filter name="tool" label="Tool" all="All tools" values={distinct(failing.map(({ tool }) => tool))} />
            <Select
              label="Order"
              icon={ArrowDownWideNarrow}
              value={asked.sort ?? "count"}
              options={ORDERS}
              onChange={(sort) => set({ sort })}
            />
          </div>
        </header>
        <div className="flush">
          <Loaded query={listed} height={480}>
            {({ groups, nextOffset }) => (
              <>
                <GroupTable groups={groups} empty={empty} />
                <Pager nextOffset={nextOffset} />
              </>
            )}
          </Loaded>
        </div>
      </section>
    </Page>
  );
}
