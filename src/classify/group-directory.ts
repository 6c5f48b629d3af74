import type { Scope } from "../events/common.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { BY_DECISION, type Classification } from "./classify.ts";
import { type Fingerprint, OVERFLOW_FINGERPRINT } from "./fingerprint.ts";
import { type GroupLinks, overflowGroupId } from "./group-links.ts";

/** One tool that fails in endless ways must leave room for the others' bugs. */
const SHARE_OF_ONE_TOOL = 1 / 4;

export interface KnownGroup extends Scope {
  id: string;
  tool: string;
  errorClass: string;
}

export interface Placement extends Classification, Fingerprint {
  groupId: string;
}

/** Finds each failure's group, within the limit on groups, and applies what users have decided of it. */
export class GroupDirectory {
  /** Classes by group id. */
  decisions: ReadonlyMap<string, string> = new Map();
  readonly #maxGroups: number;
  #links: GroupLinks;
  readonly #known = new Map<string, KnownGroup>();
  readonly #hasGroup = (id: string): boolean => this.#known.has(id) || this.decisions.has(id);
  readonly #counts = new Map<string, number>();

  constructor(maxGroups: number, links: GroupLinks) {
    this.#maxGroups = maxGroups;
    this.#links = links;
  }

  /** Counts the limit from these groups alone. */
  reset(groups: readonly KnownGroup[]): void {
    this.#known.clear();
    this.#counts.clear();
    for (const group of groups) if (!this.#links.merges.has(group.id)) this.#add(group);
  }

  /** Groups that were merged away give their room back. */
  relink(links: GroupLinks): void {
    this.#links = links;
    this.reset([...this.#known.values()]);
  }

  place({ service, environment }: Scope, failure: Classification & Fingerprint & { tool: string }): Placement {
    const { tool, errorClass, rule, fingerprint } = failure;
    const own = { service, environment, tool, fingerprint, title: failure.title };
    const { groupId, title } = this.#links.find(own, this.#hasGroup);
    const decided = this.decisions.get(groupId);
    if (decided) return { errorClass: decided, rule: BY_DECISION, fingerprint, title, groupId };
    if (this.#known.has(groupId) || this.#admit({ id: groupId, service, environment, tool, errorClass })) {
      return { errorClass, rule, fingerprint, title, groupId };
    }
    return {
      errorClass,
      rule,
      fingerprint: OVERFLOW_FINGERPRINT,
      title: "Other errors, past the limit on groups",
      groupId: overflowGroupId(own, errorClass),
    };
  }

  #admit(group: KnownGroup): boolean {
    const [all = 0, ofTool = 0] = budgetsOf(group).map((budget) => this.#counts.get(budget));
    if (all >= this.#maxGroups || ofTool >= this.#maxGroups * SHARE_OF_ONE_TOOL) return false;
    this.#add(group);
    return true;
  }

  #add(group: KnownGroup): void {
    this.#known.set(group.id, group);
    for (const budget of budgetsOf(group)) this.#counts.set(budget, (this.#counts.get(budget) ?? 0) + 1);
  }
}

/** Bugs are counted apart, so that no flood of expected errors can cost a bug its own group. */
function budgetsOf({ service, environment, tool, errorClass }: KnownGroup): [all: string, ofTool: string] {
  const kind = errorClass === UNKNOWN ? "bugs" : "expected";
  return [kind, JSON.stringify([kind, service, environment, tool])];
}
