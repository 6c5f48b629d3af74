import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { ServiceClient } from "../../src/cli/client.ts";
import { postJson } from "../../src/outbox/http.ts";
import { toSendFailure } from "../../src/outbox/send-errors.ts";
import { outboundAgent, outboundFetch } from "../../src/shared/network/outbound.ts";
import { proxyFor, proxyWarnings } from "../../src/shared/network/proxy-variables.ts";
import { forwardProxy, named } from "../support/forward-proxy.ts";
import { standIn } from "../support/stand-in.ts";
import { tlsFront } from "../support/tls.ts";

describe("the variables", () => {
  const HTTPS_PROXY = "http://proxy.test:3128";
  const originFor = (url: string, environment: Record<string, string>) => proxyFor(new URL(url), environment)?.origin;

  test.each([
    ["https://a.test", { HTTPS_PROXY }, HTTPS_PROXY],
    ["https://a.test", { https_proxy: "lower.test:1", HTTPS_PROXY }, "http://lower.test:1"],
    ["https://a.test", { https_proxy: "", HTTPS_PROXY: ` ${HTTPS_PROXY}/ ` }, HTTPS_PROXY],
    ["https://a.test", { HTTP_PROXY: HTTPS_PROXY }, undefined],
    ["http://a.test", { HTTPS_PROXY }, undefined],
    ["http://a.test", { HTTP_PROXY: "https://proxy.test" }, "https://proxy.test"],
    ["https://localhost:4318", { HTTPS_PROXY }, undefined],
    ["https://127.0.0.2", { HTTPS_PROXY }, undefined],
    ["https://[::1]", { HTTPS_PROXY }, undefined],
    ["https://0.0.0.0:4318", { HTTPS_PROXY }, undefined],
  ])("%s with %j goes through %s", (url, environment, origin) => {
    expect(originFor(url, environment)).toBe(origin);
  });

  test.each([
    ["*", "a.test", true],
    ["other.test, *", "a.test", true],
    ["corp.test", "corp.test", true],
    ["CORP.test", "git.corp.test.", true],
    [".corp.test", "corp.test", true],
    ["x.test,,*.corp.test", "git.corp.test", true],
    ["corp.test", "notcorp.test", false],
    ["corp.test:443", "corp.test", true],
    ["corp.test:443", "corp.test:8443", false],
    ["203.0.113.0/24", "203.0.113.9", true],
    ["203.0.113.0/24", "203.0.114.9", false],
    ["203.0.113.0/99,a/b,113.9", "203.0.113.9", false],
    ["2001:db8::1", "[2001:db8::1]", true],
    ["[2001:db8::1]:443", "[2001:db8::1]", true],
    ["2001:db8::/32", "[2001:db8::1]", true],
  ])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, host, isExempt) => {
    expect(originFor(`https://${host}`, { HTTPS_PROXY, NO_PROXY })).toBe(isExempt ? undefined : HTTPS_PROXY);
  });

  test.each(["socks5://proxy.test:1080", "http://ada:12/34@proxy.test", "http://"])("%s is ignored", (value) => {
    expect(originFor("https://a.test", { HTTPS_PROXY: value })).toBeUndefined();
    expect(proxyWarnings({ HTTPS_PROXY: value })).toEqual([expect.stringMatching(/^HTTPS_PROXY is ignored/)]);
  });

  test("whatever a login and NO_PROXY hold, the proxy is named without the login, or not used", () => {
    const property = fc.property(fc.string(), fc.string(), fc.string(), (user, password, NO_PROXY) => {
      const environment = { HTTPS_PROXY: `http://${user}:${password}@proxy.test:3128`, NO_PROXY };
      expect([HTTPS_PROXY, undefined]).toContain(originFor("https://203.0.113.9", environment));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("a request", () => {
  const failureOf = (url: string) => postJson(url, {}, "").then(() => expect.unreachable(), toSendFailure);

  test("takes a tunnel, and the destination sees nothing of the proxy's login", async () => {
    const [proxy, hook] = [await forwardProxy(), await standIn()];
    await postJson(named(`${hook.url}/key`), { a: 1 }, "");
    expect(proxy.seen).toEqual([`CONNECT ${new URL(named(hook.url)).host}`]);
    expect(hook.requests).toMatchObject([{ path: "/key", text: '{"a":1}' }]);
    expect(hook.requests[0]?.headers).not.toHaveProperty("proxy-authorization");
    hook.fail(/POST/, { status: 400 });
    expect(await failureOf(named(hook.url))).toMatchObject({ isRefused: true });
  });

  test("goes directly to loopback, to what NO_PROXY lists and to a private network", async () => {
    const [proxy, hook] = [await forwardProxy({ privateHosts: ["alertmanager.monitoring"] }), await standIn()];
    await postJson(hook.url, {}, "");
    await postJson(named(hook.url, "alertmanager.monitoring"), {}, "");
    expect((await failureOf(named(hook.url, "exempt.test"))).error).toContain("ENOTFOUND exempt.test");
    expect([proxy.seen, hook.requests.length]).toEqual([[], 2]);
  });

  test("tries the proxy for a private host that takes no connection", async () => {
    const [proxy, hook] = [await forwardProxy({ privateHosts: ["walled.test"] }), await standIn()];
    hook.server.close();
    await failureOf(named(hook.url, "walled.test"));
    expect(proxy.seen[0]).toMatch(/^CONNECT walled.test/);
  });

  test("over plain HTTP is handed whole to a proxy that opens no tunnel for it", async () => {
    const [proxy, hook] = [await forwardProxy(), await standIn()];
    proxy.refusing.tunnels = 403;
    await postJson(named(`${hook.url}/key`), { a: 1 }, "");
    expect(proxy.seen.at(-1)).toBe(`POST ${named(hook.url)}/key`);
    expect(hook.requests).toMatchObject([{ text: '{"a":1}' }]);
  });

  describe.each(["https", "http"])("over %s", (scheme) => {
    test.each([400, 403, 407, 502, "down"])("names the proxy and is tried again, when that is %s", async (status) => {
      const proxy = await forwardProxy();
      if (typeof status === "number") Object.assign(proxy.refusing, { tunnels: status, requests: status });
      else proxy.close();
      const url = `${scheme}://outside.test:8443/key-in-the-path`;
      const failure = await failureOf(url);
      expect(failure).toMatchObject({ isRefused: false, remedy: null });
      expect(failure.error).toContain(`the proxy ${proxy.origin} `);
      expect(failure.error).toContain(status === 407 ? "user and password" : "NO_PROXY");
      expect(inspect(await outboundFetch(url).catch((error) => error), { depth: 9 })).not.toMatch(
        /s3cret|key-in|Basic/,
      );
    });
  });

  test("of a command blames the proxy, and not the service", async () => {
    const proxy = await forwardProxy();
    vi.stubEnv("https_proxy", proxy.origin);
    await expect(new ServiceClient("https://outside.test:8443").json("GET", "/healthz")).rejects.toThrow(
      /^Cannot reach https:\/\/outside.test:8443: the proxy .* \(HTTP 407/,
    );
  });

  test("checks the destination's certificate inside the tunnel", async () => {
    const [, hook] = [await forwardProxy(), await standIn()];
    const { port } = await tlsFront(Number(new URL(hook.url).port));
    expect((await failureOf(`https://outside.test:${port}`)).error).toMatch(/self.signed/);
  });

  test("of node:http or node:https takes the same way", async () => {
    const [proxy, hook] = [await forwardProxy(), await standIn(() => ({ body: "hello" }))];
    const { port, caFile } = await tlsFront(Number(new URL(hook.url).port));
    async function get(url: URL, options: https.AgentOptions = {}) {
      const agent = await outboundAgent(url, options);
      const [response] = await once((url.protocol === "https:" ? https : http).get(url, { agent }), "response");
      return text(response);
    }
    const [secure, ca] = [new URL(`https://outside.test:${port}`), readFileSync(caFile)];
    expect(await get(new URL(named(hook.url)))).toBe('"hello"');
    expect(await get(secure, { ca, checkServerIdentity: () => undefined })).toBe('"hello"');
    await expect(get(secure, { ca })).rejects.toThrow(/outside.test.* is not cert/);
    proxy.refusing.tunnels = 403;
    await expect(get(secure)).rejects.toThrow(`the proxy ${proxy.origin} refused`);
    expect(await outboundAgent(new URL(hook.url))).toBeUndefined();
  });
});
