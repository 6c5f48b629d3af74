import { GroupDirectory } from "../classify/group-directory.ts";
import { loadDecidedClasses } from "../groups/decisions.ts";
import { loadLinks, readLinks } from "../groups/link-groups.ts";
import { serial } from "../shared/serial.ts";
import { DAY_MS, floorTo } from "../shared/time.ts";
import type { Cells } from "../store/blocks.ts";
import { listRecentGroups } from "../store/groups-history.ts";
import { LINKS, MERGES, TEMPLATES } from "../store/groups-state.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import type { Store } from "../store/store.ts";
import type { Redact } from "./redact.ts";

/** A group that has been quiet for this long no longer counts towards the limit on groups. */
const COUNTED_DAYS = 30;

export interface FailureGroups {
  /** Gives a failure's row its group, and the class and title that go with that. */
  place(row: Cells, receivedAt: number): void;
  /** Reads again what users have said of error groups, and what was learned of them. */
  refresh(): Promise<void>;
}

export async function openFailureGroups(store: Store, redact: Redact, maxGroups: number): Promise<FailureGroups> {
  const groups = new GroupDirectory(maxGroups, await loadLinks(store, redact));
  groups.decisions = await loadDecidedClasses(store.records);
  groups.reset(await listRecentGroups(store.db, COUNTED_DAYS));
  let [countedOn, today] = [0, 0];
  const relink = onRecordChanges(store.db, [LINKS, MERGES, TEMPLATES], DAY_MS, async () =>
    groups.relink(await readLinks(store.records)),
  );
  // A slow reading must not land after a later one.
  const inTurn = serial();

  return {
    place({ get, set }, receivedAt) {
      today = floorTo(receivedAt, DAY_MS);
      countedOn ||= today;
      const placement = groups.place(
        { service: get("service"), environment: get("environment") },
        {
          tool: get("tool"),
          errorClass: get("errorClass"),
          rule: get("rule"),
          fingerprint: get("fingerprint"),
          title: get("title"),
        },
      );
      for (const [column, value] of Object.entries(placement)) set(column, value);
    },
    async refresh() {
      groups.decisions = await loadDecidedClasses(store.records);
      await inTurn(() => relink(today));
      if (today <= countedOn) return;
      groups.reset(await listRecentGroups(store.db, COUNTED_DAYS));
      countedOn = today;
    },
  };
}
