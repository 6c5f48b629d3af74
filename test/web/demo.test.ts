import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { startCli } from "../support/cli.ts";
import { scratchFolder } from "../support/runtime.ts";
import { browserTest, openTab } from "./browser.ts";

/** Each section of the menu, with something that it shows only if the demo's events reached it. */
const SECTIONS = {
  Alerts: /codebase_search gets provider errors/,
  Releases: /against the older versions beside it/,
  "Error groups": /lineEnding/,
  Repairs: /Verified: 0 in/,
  Sessions: /Sessions with tool or model calls/,
  "Reasoning and cache": /sent back without its reasoning/,
  Experiments: /more code kept/,
  Spend: /System prompt/,
  Advice: /tools on demand/,
  Overview: /Reliability by tool and model/,
};

browserTest(
  "the demo's faults raise real alerts, every page fits a phone, and it leaves nothing behind",
  { timeout: 300_000 },
  async () => {
    const temporary = scratchFolder();
    // Settings that would stop it, were they read.
    const env = { TMPDIR: temporary, TOOLNINES_CONFIG: "/no/such/file", TOOLNINES_ADMIN_TOKEN: "a".repeat(32) };
    const { url, stop } = await startCli(["demo", "--port", "0"], env);
    const get = async (route: string) => (await fetch(`${url}/api/v1/${route}`)).json();

    const suspect = (dimension: string, value: string) => ({
      suspects: expect.arrayContaining([{ dimension, value }]),
    });
    const { alerts } = await get("alerts?state=open");
    for (const alert of [
      { kind: "error_rate_anomaly", tool: "grep", model: "gpt-5", ...suspect("harnessVersion", "1.4.2") },
      { kind: "release_regression", tool: "grep", ...suspect("harnessVersion", "1.4.2") },
      { kind: "unknown_error_rate", tool: "edit_file", ...suspect("os", "windows") },
      { kind: "reasoning_dropped", model: "claude-sonnet-4-5", ...suspect("harnessVersion", "1.4.2") },
    ]) {
      expect(alerts).toContainEqual(expect.objectContaining(alert));
    }
    const ready = await get("status");

    const { page, sees, click } = await openTab(url, { viewport: { width: 375, height: 740 } });
    await page.goto(`/alerts/${alerts.find(({ kind }) => kind === "reasoning_dropped").id}`);
    await sees("Simulated data");
    await sees("Reasoning handed back");
    for (const [section, text] of Object.entries(SECTIONS)) {
      await click("button", "Menu");
      await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: section }).click();
      await sees(text);
      await page.locator(".skeleton").first().waitFor({ state: "detached" });
      expect(await page.getByRole("alert").allInnerTexts(), section).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth"), section).toBe(375);
    }

    await expect.poll(async () => (await get("status")).span.to > ready.now).toBe(true);
    expect(readdirSync(temporary)).toHaveLength(1);
    expect(await stop()).toBe(0);
    expect(readdirSync(temporary)).toEqual([]);
  },
);
