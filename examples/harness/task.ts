import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const TASK = "Orders of several items are charged for one. Find out why, and fix it.";

const FILES = {
  "cart.mjs": `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  "check.mjs": `import { total } from "./cart.mjs";

const charged = total([{ price: 4, quantity: 3 }]);
console.log(charged === 12 ? "ok" : \`expected 12, but charged \${charged}\`);
process.exitCode = charged === 12 ? 0 : 1;
`,
};

/** A scratch folder with a small project that has the bug. */
export function createWorkspace(): string {
  const workspace = mkdtempSync(join(tmpdir(), "toolnines-example-"));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(workspace, name), text);
  return workspace;
}
