import { UNKNOWN } from "../events/error-classes.ts";
import { isUnknownGroup, type Repair } from "./repair.ts";
import { declined, withHistoryEntry } from "./repair-lifecycle.ts";

/** What has become of a repair's error group. */
export interface GroupFate {
  /** Unknown while any call of a bug is, and otherwise the class of most calls. Undefined with no calls. */
  errorClass: string | undefined;
  mergedInto: string | undefined;
}

/** The first release kept no record of why, other than the history. */
export function setAsideOf({ setAside, state, history }: Repair): Repair["setAside"] {
  if (state !== "declined") return null;
  const wasReclassified = history.at(-1)?.event === "reclassified";
  return setAside ?? (wasReclassified ? { reason: "reclassified", state: "open", verification: null } : null);
}

function setAside(repair: Repair, reason: "merged" | "reclassified", text: string, now: number): Repair {
  const { state, verification } = setAsideOf(repair) ?? repair;
  // An issue that has yet to be filed is withdrawn.
  const filing = repair.seenIssue === null ? null : repair.filing;
  return { ...declined(repair, reason, text, now), filing, setAside: { reason, state, verification } };
}

/** A repair ends while its group is merged away or is no bug, and goes on where it was once that is undone. */
export function afterGroupChange(repair: Repair, { errorClass, mergedInto }: GroupFate, now: number): Repair {
  const aside = setAsideOf(repair);
  const next = { ...repair, errorClass: errorClass ?? repair.errorClass };
  // What a person declined stays declined.
  if (repair.state === "declined" && !aside) return next;
  if (mergedInto) {
    const text = `These errors are now counted in the group ${mergedInto}, whose repair tracks the fix. This one is no longer watched, and its issue can be closed.`;
    return aside?.reason === "merged" ? repair : setAside(repair, "merged", text, now);
  }
  if (errorClass === undefined) return repair;
  if (errorClass !== UNKNOWN && (isUnknownGroup(repair) || aside?.reason === "reclassified")) {
    if (errorClass === repair.errorClass) return repair;
    const text = `It is now classed as ${errorClass}, so it is no bug of the harness, and is no longer watched.`;
    return setAside(next, "reclassified", text, now);
  }
  if (!aside) return next;
  const { reason, state, verification } = aside;
  const text = `${reason === "merged" ? "It is a group of its own" : "It is classed as Unknown"} again, so it is watched again.`;
  const event = state === "open" ? "restored" : "watched_again";
  return withHistoryEntry({ ...next, state, verification, setAside: null }, event, text, now);
}
