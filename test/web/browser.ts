import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../support/cli.ts";

const executablePath = findProgram("chromium", "chromium-browser", "google-chrome");
let launching: Promise<Browser> | undefined;
afterAll(async () => (await launching)?.close());

export const browserTest = test.skipIf(!executablePath);

/** A fresh tab. Its test fails if a script throws, breaks the content security policy or asks another host. */
export async function openTab(baseURL: string, options: BrowserContextOptions = {}) {
  launching ??= chromium.launch({ executablePath });
  const context = await (await launching).newContext({ baseURL, viewport: { width: 1280, height: 900 }, ...options });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    // The browser also logs each answer that is not 200, which the app deals with.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(baseURL)) faults.push(`It asked for ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  return {
    page,
    card: (name: string | RegExp) => page.getByRole("region", { name }),
    click: (role: "link" | "button", name: string | RegExp) => page.getByRole(role, { name }).first().click(),
    /** Waits until the page shows this text. */
    sees: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
  };
}
