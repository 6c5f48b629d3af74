import fc from "fast-check";
import { expect, test } from "vitest";
import { GroupDirectory } from "../../src/classify/group-directory.ts";
import { currentGroupId, GroupLinks, ownGroupId } from "../../src/classify/group-links.ts";
import { planMerges } from "../../src/classify/plan-merges.ts";
import { learnTemplates, templateMatcher } from "../../src/classify/templates.ts";
import { searchMatcher } from "../../src/groups/search.ts";

const NAMES = "acme birch cedar delta ember fjord Grove harbor iris jüne koala lotus".split(" ");
const LINE = "edit.ts:10";
const filled = (pattern: string, values: string[]) => values.map((value) => pattern.replace("*", value));
const named = (pattern: string, count = NAMES.length) => filled(pattern, NAMES.slice(0, count));
const wordings = (titles: string[], line: string | ((n: number) => string)) =>
  titles.map((title, n) => ({ id: `g${n}`, title, line: typeof line === "string" ? line : line(n) }));

test.each<[string, string[], string | ((n: number) => string), string[]]>([
  [
    "five values at one line",
    named("no handler for * here (in find)", 5),
    LINE,
    ["no handler for <word> here (in find)"],
  ],
  ["four values at one line", named("no handler for * here", 4), LINE, []],
  ["ten values with no stack", named("widget * came loose", 10), "", ["widget <word> came loose"]],
  ["nine values with no stack", named("widget * came loose", 9), "", []],
  [
    "a value that is sometimes masked",
    [...named("shelf * sagged badly", 4), "shelf <id> sagged badly"],
    LINE,
    ["shelf <word> sagged badly"],
  ],
  [
    "two values",
    NAMES.map((name, n) => `link from ${name} towards ${NAMES.at(-n)} broke`),
    LINE,
    ["link from <word> towards <word> broke"],
  ],
  ["a name of several words", [...named("team * has gone"), "team Big Blue has gone"], LINE, ["team <words> has gone"]],
  [
    "two bugs at one line",
    [...named("widget * came loose"), ...named("widget * came apart")],
    LINE,
    ["widget <word> came loose", "widget <word> came apart"],
  ],
  ["a line for each wording", named("widget * came loose"), (n) => `edit.ts:${n}`, []],
  ["a function for each wording", named("widget came loose (in *)"), "", []],
  ["names in the code", named("ReferenceError: * is not defined"), LINE, []],
  ["methods", named("TypeError: patch.* is not a function"), LINE, []],
  ["quoted properties", named("Cannot read properties of undefined (reading '*')"), LINE, []],
  ["actions", named("failed to * the index"), LINE, []],
  ["steps", named("the nightly * failed"), LINE, []],
  ["causes behind one wrapper", named("index sync failed: *"), LINE, []],
  ["states", filled("index file * on disk", ["missing", "empty", "locked", "corrupt", "stale", "busy"]), LINE, []],
  [
    "codes",
    filled(
      "backend said * today",
      NAMES.map((name) => `E_${name.toUpperCase().replace("Ü", "U")}`),
    ),
    LINE,
    [],
  ],
  ["programs", named("* exited with code 1"), "", []],
  ["too little wording", named("TypeError: bad *"), LINE, []],
  ["titles that were cut short", named("widget * came loose and…"), LINE, []],
])("learning from %s", (_, titles, line, expected) => {
  expect(learnTemplates(wordings(titles, line)).map(({ title }) => title)).toEqual(expected);
});

test("every group that proves a template fits it, and is in no other", () => {
  const title = fc.array(fc.constantFrom(...NAMES, "<n>", "to", "failed:"), { minLength: 1, maxLength: 2 });
  const titles = fc.uniqueArray(
    title.map((words) => `the ${words.join(" ")} went away`),
    { minLength: 5, maxLength: 40 },
  );
  const property = fc.property(titles, fc.constantFrom("", LINE), (all, line) => {
    const learned = learnTemplates(wordings(all, line));
    const ids = learned.flatMap(({ groupIds }) => groupIds);
    expect(new Set(ids).size).toBe(ids.length);
    for (const { title, groupIds } of learned)
      for (const id of groupIds) expect(templateMatcher(title)(all[Number(id.slice(1))])).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

const TEMPLATE = "widget <word> came loose";
const known = (isRejected = false) => [{ title: TEMPLATE, groupId: "old", isRejected }];

test.each<[string, number, object, ReturnType<typeof known>, object[]]>([
  ["the group with a repair lives on", 6, { priority: 4 }, [], [{ intoId: "g1", leftOutIds: [] }]],
  ["else the largest", 6, { calls: 9 }, [], [{ intoId: "g1" }]],
  ["a user's choice stands", 6, { isPinned: true }, [], [{ groupIds: ["g2", "g3", "g4", "g5"], leftOutIds: ["g1"] }]],
  ["one raised elsewhere stays apart", 6, { line: "grep.ts:4" }, [], [{ leftOutIds: ["g1"] }]],
  [
    "late groups join a template, but not one left out",
    2,
    { wasLeftOut: true },
    known(),
    [{ intoId: "old", groupIds: ["g0"] }],
  ],
  ["a rejected template is not learned again", 6, {}, known(true), []],
])("%s", (_, count, second, templates, expected) => {
  const groups = wordings(named("widget * came loose", count), LINE).map((group, n) => ({
    ...{ ...group, calls: 1, priority: 0, isPinned: false, wasLeftOut: false },
    ...(n === 1 && second),
  }));
  expect(planMerges(groups, templates)).toMatchObject(expected);
});

test("intake follows a link, else a group that exists, else a template, and then merges", () => {
  const scope = { service: "s", environment: "e", tool: "edit" };
  const idOf = (name: string) => ownGroupId(scope, name);
  const directory = new GroupDirectory(100, new GroupLinks([], [], []));
  const place = (name: string, tool = "edit") =>
    directory.place(scope, {
      tool,
      errorClass: "Unknown",
      rule: "",
      fingerprint: name,
      title: `widget ${name} came loose`,
    }).groupId;
  place("birch");
  place("cedar");
  directory.relink(
    new GroupLinks(
      [{ ownId: idOf("acme"), groupId: idOf("acme"), title: "" }],
      [idOf("cedar"), "old"].map((groupId) => ({ groupId, intoId: "new", title: "" })),
      [{ ...scope, title: TEMPLATE, groupId: "old" }],
    ),
  );
  expect([place("acme"), place("birch"), place("cedar"), place("delta")]).toEqual([
    idOf("acme"),
    idOf("birch"),
    "new",
    "new",
  ]);
  expect([place("missing"), place("ember", "grep")]).toEqual([idOf("missing"), idOf("ember")]);
});

test("groups that were merged into each other lead to one", () => {
  const merges = new Map(["ab", "ba", "cb"].map(([groupId, intoId]) => [groupId, { groupId, intoId, title: "" }]));
  expect([..."abc"].map((id) => currentGroupId(merges, id))).toEqual(["a", "a", "a"]);
});

test.each<[string, string, boolean]>([
  ["No answer from https://a.example/x in 30 s", "No answer from <url> in <n>", true],
  [
    "12:00:01 ERROR lost shard 7 of the index at read (/a/b.ts:1:2)",
    "RangeError: lost shard <n> of the index (in read)",
    true,
  ],
  ["widget zebra came loose", TEMPLATE, true],
  ["could not lock /tmp/a.lock", "Index is stuck: could not lock <path> again", true],
  ["CAME LOOSE", TEMPLATE, true],
  ["widget zebra came apart", TEMPLATE, false],
  ["the build of /a/b failed", "<path> failed", false],
  ["/tmp/a.lock", "could not lock <path>", false],
])("a search for %s, and the title %s: %s", (search, title, isFound) => {
  expect(searchMatcher(search)({ id: "g", fingerprint: "f", tool: "edit", title })).toBe(isFound);
});
