import { harmText } from "../detect/release/wording.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import type { ReleaseHarm } from "../model/release.ts";
import { sumOf } from "../shared/group-by.ts";
import type { Database } from "../store/database.ts";
import { nameGroups } from "../store/releases.ts";
import type { Description } from "./kind.ts";

const MAX_HARMS_NAMED = 3;
const MAX_GROUPS = 5;

type Harms = readonly [ReleaseHarm, ...ReleaseHarm[]];

/** Null unless all the harms have the same. */
export function commonTo<Value>(harms: Harms, of: (harm: ReleaseHarm) => Value): Value | null {
  const first = of(harms[0]);
  return harms.every((harm) => JSON.stringify(of(harm)) === JSON.stringify(first)) ? first : null;
}

/** For harms of one kind, the worst first. `baseline` is a sentence that says what they were compared with. */
export async function describeHarms(db: Database, harms: Harms, baseline: string): Promise<Omit<Description, "title">> {
  const [worst] = harms;
  const groups = harms.flatMap((harm) => harm.groups).slice(0, MAX_GROUPS);
  const names = await nameGroups(
    db,
    groups.map(({ id }) => id),
  );
  const hiddenFailures = sumOf(harms, (harm) => harm.hiddenFailures);
  return {
    summary: [...harms.slice(0, MAX_HARMS_NAMED).map(harmText), baseline].join(" "),
    tool: commonTo(harms, (harm) => harm.tool),
    model: commonTo(harms, (harm) => harm.model),
    evidence: {
      failures: sumOf(harms, ({ failures }) => failures),
      ...(hiddenFailures > 0 && { hiddenFailures }),
      calls: sumOf(harms, ({ release }) => release.calls),
      sessions: Math.max(...harms.map(({ affectedSessions }) => affectedSessions)),
      baselineRate: worst.measure === "latency" ? null : worst.baseline.value,
    },
    groups: groups.map((group) => ({ ...group, title: names.get(group.id)?.title ?? "" })),
    isCritical: worst.errorClass === UNKNOWN,
  };
}
