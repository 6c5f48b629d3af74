import type { Scope } from "../events/common.ts";
import { stableId } from "../shared/digest.ts";
import { groupBy } from "../shared/group-by.ts";
import { type Fingerprint, OVERFLOW_FINGERPRINT } from "./fingerprint.ts";
import type { Link } from "./plan-links.ts";
import { templateMatcher } from "./templates.ts";

export interface ToolScope extends Scope {
  tool: string;
}

export interface Merge {
  groupId: string;
  intoId: string;
  /** That of the group which lives on. Empty when each failure's own title holds. */
  title: string;
}

/** Sends a tool's errors whose title fits to one group. */
export interface GroupTemplate extends ToolScope {
  title: string;
  groupId: string;
}

/** The id of the group that a fingerprint starts, unless it is linked to an older one. */
export function ownGroupId({ service, environment }: Scope, fingerprint: string): string {
  return stableId(service, environment, fingerprint);
}

export function overflowGroupId({ service, environment, tool }: ToolScope, errorClass: string): string {
  return stableId(service, environment, OVERFLOW_FINGERPRINT, tool, errorClass);
}

/** The group that takes this one's errors now: itself, unless it was merged. */
export function currentGroupId(merges: ReadonlyMap<string, Merge>, groupId: string): string {
  // Two requests at once can merge two groups into each other. Both must then lead to the same one.
  const path: string[] = [];
  for (let id = groupId; ; ) {
    if (path.includes(id)) return path.slice(path.indexOf(id)).sort()[0] ?? id;
    path.push(id);
    const merge = merges.get(id);
    if (!merge) return id;
    id = merge.intoId;
  }
}

const keyOf = ({ service, environment, tool }: ToolScope): string => `${service}\n${environment}\n${tool}`;

/** All that sends a fingerprint to a group other than its own: its link, or else a template, and then merges. */
export class GroupLinks {
  readonly merges: ReadonlyMap<string, Merge>;
  readonly #links: ReadonlyMap<string, Link>;
  readonly #templates: ReadonlyMap<string, { groupId: string; matches(title: string): boolean }[]>;
  readonly #titles: ReadonlyMap<string, string>;

  constructor(links: readonly Link[], merges: readonly Merge[], templates: readonly GroupTemplate[]) {
    this.#links = new Map(links.map((link) => [link.ownId, link]));
    this.merges = new Map(merges.map((merge) => [merge.groupId, merge]));
    this.#templates = new Map(
      groupBy(templates, keyOf).map((own) => [
        keyOf(own[0]),
        own.map(({ groupId, title }) => ({ groupId, matches: templateMatcher(title) })),
      ]),
    );
    this.#titles = new Map([
      ...merges.filter(({ title }) => title).map(({ intoId, title }) => [intoId, title] as const),
      ...templates.map(({ groupId, title }) => [groupId, title] as const),
    ]);
  }

  /** The title of a group that holds several wordings. */
  titleOf(groupId: string): string | undefined {
    return this.#titles.get(groupId);
  }

  /** Where a failure goes before merges. One that `hasGroup` of its own stays there, whatever template it fits. */
  homeOf(failure: ToolScope & Fingerprint, hasGroup: (id: string) => boolean): { groupId: string; title: string } {
    const ownId = ownGroupId(failure, failure.fingerprint);
    const link = this.#links.get(ownId);
    if (link) return { groupId: link.groupId, title: link.title || failure.title };
    const templates = this.merges.has(ownId) || hasGroup(ownId) ? undefined : this.#templates.get(keyOf(failure));
    return {
      groupId: templates?.find(({ matches }) => matches(failure.title))?.groupId ?? ownId,
      title: failure.title,
    };
  }

  find(failure: ToolScope & Fingerprint, hasGroup: (id: string) => boolean): { groupId: string; title: string } {
    const home = this.homeOf(failure, hasGroup);
    const groupId = currentGroupId(this.merges, home.groupId);
    return { groupId, title: this.titleOf(groupId) ?? home.title };
  }
}
