import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => pattern.test(file) && !/\b(?:dist|node_modules)\b/.test(file))
    .map((file) => join(folder, file));
const withoutCodeBlocks = (markdown: string) => markdown.replace(/^ *```.*?^ *```/gms, "");

const PAGES = [
  ...readdirSync(ROOT).filter((file) => file.endsWith(".md")),
  ...["docs", "examples", "src"].flatMap((folder) => filesIn(folder, /\.md$/)),
];

/** As GitHub names them. */
function anchorsOf(page: string) {
  const headings = [...withoutCodeBlocks(read(page)).matchAll(/^#+ (.+)$/gm)];
  const slugs = headings.map(([, text]) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

/** The page's links within the repository, as paths from its root. */
function linksOf(page: string) {
  const prose = withoutCodeBlocks(read(page)).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\(([^)\s]+)/g)]
    .map(([, target]) => target)
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => (target.startsWith("#") ? page + target : join(dirname(page), target)));
}

function resolves(link: string) {
  const [file, anchor] = link.split("#");
  return existsSync(join(ROOT, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test("a link resolves only when both its page and its heading exist", () => {
  const links = ["README.md", "README.md#limits", "README.md#no-such-heading", "docs/no-such-page.md"];
  expect(links.map(resolves)).toEqual([true, true, false, false]);
});

test("every link between pages leads to a file and a heading", () => {
  const links = PAGES.flatMap((page) => linksOf(page).map((link) => ({ page, link })));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(({ link }) => !resolves(link))).toEqual([]);
});

test("every page that a message, a comment or a settings file names exists", () => {
  const mentions = ["src", "rules", "deploy", "dashboards", "examples", "scripts"]
    .flatMap((folder) => filesIn(folder, /\.(?:tsx?|mjs|ya?ml|json|md|example|txt)$/))
    .flatMap((file) => (read(file).match(/\bdocs\/[\w/-]+\.md(?:#[\w-]+)?/g) ?? []).map((link) => ({ file, link })));
  expect(mentions.length).toBeGreaterThan(0);
  expect(mentions.filter(({ link }) => !resolves(link))).toEqual([]);
});

test("the README leads to every page of the manual", () => {
  const listed = linksOf("README.md").map((link) => link.split("#")[0]);
  expect(filesIn("docs", /\.md$/).filter((page) => !listed.includes(page))).toEqual([]);
});
