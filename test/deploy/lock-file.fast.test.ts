import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("every package that installs on x86-64 Linux is locked by its hash", () => {
  const { packages } = JSON.parse(readFileSync(new URL("../../package-lock.json", import.meta.url), "utf8"));
  const unverified = Object.entries(packages)
    .filter(([, { os = ["linux"], cpu = ["x64"] }]) => os.includes("linux") && cpu.includes("x64"))
    .filter(([path, { integrity, inBundle }]) => path !== "" && !inBundle && !integrity?.startsWith("sha512-"));
  expect(unverified.map(([path]) => path)).toEqual([]);
});
