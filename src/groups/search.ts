import { fingerprintOf } from "../classify/fingerprint.ts";
import { readError } from "../classify/read-error.ts";
import { withoutNotes } from "../classify/templates.ts";
import type { Database } from "../store/database.ts";
import type { Page } from "../store/filter.ts";
import { type Group, type GroupFilter, listGroups, listGroupsSaying } from "../store/groups.ts";

/** Less wording than this, such as that of `<path> failed`, fits too many errors. */
const MIN_LETTERS = 10;
/** Shorter text is being typed, and is not worth a read of the stored messages. */
const MIN_QUOTE_LENGTH = 4;
const MASK = /<[a-z]+>/;

const fixedParts = (title: string): string[] =>
  title
    .split(new RegExp(`${MASK.source}|…`))
    .map((part) => part.trim())
    .filter(Boolean);

/** Whether the text has the title's wording, in order, with anything in place of its masks. */
function hasWordingOf(title: string, text: string): boolean {
  const parts = fixedParts(title);
  if ((parts.join("").match(/\p{L}/gu)?.length ?? 0) < MIN_LETTERS) return false;
  let from = 0;
  return parts.every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}

/** Tells whether a group is the one meant by an id, a fingerprint, words of a title, or an error as it was pasted. */
export function searchMatcher(
  search: string,
): (group: Pick<Group, "id" | "fingerprint" | "tool" | "title">) => boolean {
  const failure = { tool: "", message: search, type: "", code: "", stack: "" };
  const own = fingerprintOf(readError(failure), { code: "", program: "", declaredClass: "" });
  const [typed, masked] = [search.replace(/\s+/g, " ").toLowerCase(), withoutNotes(own.title).toLowerCase()];
  return ({ id, fingerprint, tool, title }) => {
    if (id === search || fingerprint === search || `${tool} ${title}`.toLowerCase().includes(typed)) return true;
    // A title names the error's type, which the pasted text may lack.
    const wording = withoutNotes(title)
      .replace(/^\w*(?:Error|Exception): /, "")
      .toLowerCase();
    return hasWordingOf(wording, typed) || hasWordingOf(wording, masked) || hasWordingOf(masked, title.toLowerCase());
  };
}

/** The groups that the search names, and those with a stored message that holds it. */
export async function searchGroups(db: Database, filter: GroupFilter, asked: string, page: Page): Promise<Group[]> {
  const search = asked.trim();
  if (!search) return listGroups(db, filter, page);
  const [all, quoted] = await Promise.all([
    listGroups(db, filter),
    search.length >= MIN_QUOTE_LENGTH ? listGroupsSaying(db, filter, search) : [],
  ]);
  const [quotedIds, matches] = [new Set(quoted), searchMatcher(search)];
  const groups = all.filter((group) => quotedIds.has(group.id) || matches(group));
  return groups.slice(page.offset, page.offset + page.limit);
}
