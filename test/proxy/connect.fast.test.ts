import { expect, test } from "vitest";
import { PROXY_SETUPS } from "../../src/cli/proxy-setups.ts";

const url = "https://nines.example.com";

test.each(Object.entries(PROXY_SETUPS))("%s names one port throughout, and warns of counting twice", (_, setup) => {
  const { steps, notes } = setup({ url, needsToken: false, port: 5555 });
  expect(steps.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^toolnines proxy --upstream https:\S+ --port 5555 --url "https:\/\/nines.example.com"/),
    expect.stringContaining("http://127.0.0.1:5555"),
  ]);
  expect(notes.join()).toContain("twice");
});

test.each(Object.entries(PROXY_SETUPS))("%s gives the token to the proxy, and not to the harness", (_, setup) => {
  const { steps } = setup({ url, needsToken: true });
  expect(steps.map(({ text }) => text.includes("INGEST_TOKEN"))).toEqual([true, false]);
});
