import { expect, test } from "vitest";
import { refusalOf } from "../../src/proxy/check-request.ts";
import { headersToRead } from "../../src/proxy/headers.ts";

test.each([
  ["/v1/messages?beta=true&next=../a", {}, undefined],
  ["/v1/models/a..b/...", {}, undefined],
  ["http://other.test/v1/messages", {}, 400],
  ["*", {}, 400],
  ["/v1/../admin", {}, 400],
  ["/v1/%2E%2e/admin", {}, 400],
  ["/v1%2f..%5cadmin", {}, 400],
  ["/v1/..;/admin", {}, 400],
  ["/..", {}, 400],
  ["/", { host: "localhost:4319" }, undefined],
  ["/", { host: "[::1]:4319" }, undefined],
  ["/", { host: "host.docker.internal:4319" }, undefined],
  ["/", { host: "rebound.test:4319" }, 403],
  ["/", { host: "127.0.0.1.rebound.test" }, 403],
  ["/", { origin: "https://other.test" }, 403],
  ["/", { origin: "null" }, 403],
  ["/", { "sec-fetch-site": "cross-site" }, 403],
  ["/", { origin: "http://localhost:5173", "sec-fetch-site": "cross-site" }, undefined],
  ["/", { origin: "vscode-webview://1a2b" }, undefined],
  ["/", { "sec-fetch-mode": "cors" }, undefined],
])("%s with %j is refused with %s", (target, headers, status) => {
  expect(refusalOf(target, { host: "127.0.0.1:4319", ...headers })?.status).toBe(status);
});

test("the reader is given no credentials", () => {
  const keys = {
    authorization: "k",
    "x-api-key": "k",
    "x-goog-api-key": "k",
    cookie: "k",
    "x-claude-code-signature": "k",
  };
  const naming = { "user-agent": "a", "x-toolnines-session": "s1" };
  expect(headersToRead({ ...keys, ...naming })).toEqual(naming);
});
