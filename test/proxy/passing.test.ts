import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { collector } from "../sdk/stand-ins.ts";
import { findProgram, runCli, startCli } from "../support/cli.ts";
import { forwardProxy, named } from "../support/forward-proxy.ts";
import { freePort, listen } from "../support/ports.ts";
import { tlsFront } from "../support/tls.ts";
import { anthropicEvents, anthropicMessage, geminiResponse, openaiEvents, openaiResponse, serverSent } from "./wire.ts";

const BODY = JSON.stringify({ model: "claude-opus-5", messages: [{ role: "user", content: "Tidy the cart." }] });

/** The built proxy before an upstream whose every request the test answers by hand. */
async function setUp({ address = async (url) => `${url}/base/`, env = {}, serviceUrl = "" } = {}) {
  const upstream = createServer();
  const url = `http://127.0.0.1:${await listen(upstream)}`;
  onTestFinished(() => {
    upstream.closeAllConnections();
    upstream.close();
  });
  const service = await collector();
  const flags = ["--upstream", await address(url), "--port", "0", "--url", serviceUrl || service.url];
  const proxy = await startCli(["proxy", ...flags], env);
  onTestFinished(() => expect(proxy.output.stderr).not.toContain("fault of the proxy"));
  const port = Number(new URL(proxy.url).port);

  /** Sends a request, and resolves when the upstream has its head. */
  async function begin(path = "/v1/messages", options = {}, body: string | Buffer | null = BODY) {
    const outgoing = request({ host: "127.0.0.1", port, path, method: "POST", ...options }).on(
      "error",
      () => undefined,
    );
    const answered = new Promise((resolve) => outgoing.once("response", resolve));
    if (body === null) outgoing.write(BODY);
    else outgoing.end(body);
    const [incoming, response] = await once(upstream, "request");
    return { outgoing, incoming, response, answered };
  }

  /** Writes bytes as they are, and gives all that comes back until the proxy closes the connection. */
  function raw(head: string, body = "") {
    const socket = connect(port, "127.0.0.1");
    socket.write(`${head.replaceAll("\n", "\r\n")}\r\n\r\n${body}`);
    return text(socket).catch(() => "reset");
  }
  const status = async () => (await fetch(`${proxy.url}/_toolnines/status`)).json();
  return { upstream, host: new URL(url).host, service, proxy, begin, raw, status };
}

test("requests and responses pass as they are", async () => {
  const { upstream, host, service, proxy, begin, raw } = await setUp();

  // Compressed bytes, the spelling of headers, repeated headers, the status line and trailers.
  const headers = {
    "X-Api-Key": "KEY",
    "X-Twice": ["a", "b"],
    "Content-Encoding": "gzip",
    "X-Toolnines-Session": "s1",
  };
  const [sent, reply] = [gzipSync(BODY), gzipSync(serverSent(anthropicEvents(anthropicMessage([]))))];
  const first = await begin("/v1/messages?beta=true&a=%2f", { headers }, sent);
  expect([first.incoming.url, await buffer(first.incoming)]).toEqual(["/base/v1/messages?beta=true&a=%2f", sent]);
  expect(first.incoming.rawHeaders.join(" ")).toBe(
    `X-Api-Key KEY X-Twice a X-Twice b Content-Encoding gzip content-length ${sent.length} host ${host} Connection keep-alive`,
  );
  const own = { "Content-Encoding": "gzip", "Set-Cookie": ["a=1", "b=2"], "Request-ID": "r1", Trailer: "X-Cost" };
  first.response.writeHead(201, "Made", own).write(reply);
  first.response.addTrailers({ "X-Cost": "7" });
  first.response.end();
  const answer = await first.answered;
  expect([answer.statusCode, answer.statusMessage, await buffer(answer)]).toEqual([201, "Made", reply]);
  expect(answer.rawHeaders.join(" ")).toContain("Content-Encoding gzip Set-Cookie a=1 Set-Cookie b=2 Request-ID r1");
  expect(answer.rawTrailers).toEqual(["X-Cost", "7"]);
  await expect.poll(() => service.events).toMatchObject([{ sessionId: "s1", usage: { inputTokens: 100 } }]);

  // A request in chunks with trailers, which the upstream redirects.
  const second = await begin("/v1/messages", {}, null);
  second.outgoing.addTrailers({ "X-Sum": "9" });
  second.outgoing.end();
  expect([await text(second.incoming), second.incoming.rawTrailers]).toEqual([BODY, ["X-Sum", "9"]]);
  second.response.writeHead(307, { location: `http://${host}/elsewhere` }).end();
  expect((await second.answered).resume().headers.location).toBe(`http://${host}/elsewhere`);

  // What other languages' clients do.
  upstream.on("request", async (incoming, response) => {
    response.end(
      `${incoming.url} ${incoming.headers.host} ${incoming.headers["x-forwarded-host"]} ${await text(incoming)}`,
    );
  });
  const rest = "Host: localhost\nContent-Length: 2\nX-Forwarded-Host: other.test";
  for (const head of [
    `DELETE /a HTTP/1.1\n${rest}\nConnection: close`,
    `POST /a HTTP/1.0\n${rest}`,
    `POST /a HTTP/1.1\n${rest}\nConnection: close\nExpect: 100-continue\nTrailer: X-Sum`,
    `POST /a HTTP/1.1\n${rest}\nConnection: Upgrade, HTTP2-Settings, close\nUpgrade: h2c\nHTTP2-Settings: AAMAAABk`,
    `POST //a HTTP/1.1\n${rest}\nConnection: close`,
  ]) {
    expect(await raw(head, "{}")).toContain(`/base/a ${host} undefined {}`);
  }
  expect(proxy.output.stderr).not.toContain("toolnines:");
});

test("streams flow, stall and are cancelled as without the proxy, and the service may be down", async () => {
  const { begin, proxy, status } = await setUp({ serviceUrl: `http://127.0.0.1:${await freePort()}` });

  const silent = await begin();
  silent.response.flushHeaders();
  const stream = await silent.answered;
  silent.response.write("first");
  expect(`${await once(stream, "data")}`).toBe("first");
  stream.destroy();
  await once(silent.response, "close");

  const unanswered = await begin();
  unanswered.outgoing.destroy();
  await once(unanswered.response, "close");

  const dying = await begin();
  dying.response.write("first");
  const cut = await dying.answered;
  dying.response.destroy();
  await expect(text(cut)).rejects.toThrow("aborted");

  // Node reads these status lines, but would throw on writing them.
  for (const [line, passed] of [
    ["099 Odd", 502],
    ["200 \x7f", 200],
  ]) {
    const odd = await begin();
    odd.incoming.socket.end(`HTTP/1.1 ${line}\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{}`);
    expect((await odd.answered).resume().statusCode).toBe(passed);
  }

  // A reader that stalls holds the upstream back, and then gets every byte of a body too large to be read.
  const large = await begin();
  const [chunk, total] = [Buffer.alloc(2 ** 20, "x"), 64];
  let written = 0;
  void (async () => {
    for (; written < total; written++) if (!large.response.write(chunk)) await once(large.response, "drain");
    large.response.end();
  })();
  const stalled = await large.answered;
  await expect.poll(() => proxy.output.stderr).toContain("Events are waiting: the service cannot be reached");
  expect(written).toBeLessThan(total / 2);
  expect((await buffer(stalled)).length).toBe(total * chunk.length);
  await expect.poll(status).toMatchObject({ tooLarge: 1, modelCalls: 6, events: { sent: 0, queued: 6 } });
  expect(proxy.output.stderr).toContain("A body of over 32 MiB was passed on unread");
});

test("no request reaches another host, and a key in the query is never repeated", async () => {
  const { upstream, service, proxy, begin, raw } = await setUp();
  const other = createServer();
  const elsewhere = `127.0.0.1:${await listen(other)}`;
  onTestFinished(() => void other.close());
  let reached = 0;
  other.on("connection", () => reached++);
  const upgrade = "Connection: Upgrade\nUpgrade: websocket";
  const answers = [];
  for (const [head, status] of [
    [`GET http://${elsewhere}/?key=SECRET HTTP/1.1\nHost: ${elsewhere}\nConnection: close`, 400],
    [`GET http://${elsewhere}/ HTTP/1.1\nHost: ${elsewhere}\n${upgrade}`, 400],
    [`CONNECT ${elsewhere} HTTP/1.1\nHost: ${elsewhere}`, 405],
    ["GET /../admin HTTP/1.1\nHost: localhost\nConnection: close", 400],
    ["GET / HTTP/1.1\nHost: rebound.test\nConnection: close", 403],
    [`GET /v1/responses HTTP/1.1\nHost: localhost\nOrigin: https://other.test\n${upgrade}`, 403],
  ]) {
    answers.push(await raw(head));
    expect(answers.at(-1)).toContain(`HTTP/1.1 ${status} `);
  }
  const asHost = await begin(`//${elsewhere}/a`, { headers: { host: elsewhere } });
  expect(asHost.incoming.url).toBe(`/base/${elsewhere}/a`);
  asHost.response.end();

  const path = "/v1beta/models/gemini-3-pro:generateContent?key=SECRET";
  const keyed = await begin(path);
  expect(keyed.incoming.url).toBe(`/base${path}`);
  keyed.response.end(JSON.stringify(geminiResponse([])));
  await text(await keyed.answered);

  upstream.close().closeAllConnections();
  answers.push(await raw(`POST ${path} HTTP/1.1\nHost: localhost\nContent-Length: 2\nConnection: close`, "{}"));
  answers.push(await raw(`GET /v1/responses?key=SECRET HTTP/1.1\nHost: localhost\n${upgrade}`));
  for (const answer of answers.slice(-2)) expect(answer).toMatch(/^HTTP\/1.1 502 .*toolnines proxy: no answer from/s);
  await proxy.stop();
  expect([reached, service.events.length > 0]).toEqual([0, true]);
  expect(JSON.stringify([answers, proxy.output, service.requests])).not.toContain("SECRET");
});

test("WebSockets pass both ways, and those of the Responses API are read", async () => {
  const { upstream, service, proxy, raw } = await setUp();
  const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: { threshold: 0 } });
  upstream.on("upgrade", (incoming, socket, head) => {
    if (incoming.url.endsWith("/refused")) return socket.end("HTTP/1.1 401 No\r\ncontent-length: 3\r\n\r\nwho");
    if (!incoming.url.endsWith("?greets"))
      return sockets.handleUpgrade(incoming, socket, head, (peer) => upstream.emit("peer", peer));
    const accept = createHash("sha1").update(
      `${incoming.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`,
    );
    const handshake = `HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: ${accept.digest("base64")}`;
    socket.end(`${handshake}\r\n\r\n\x81\x02hi`, "latin1");
  });
  async function open(path) {
    const client = new WebSocket(proxy.url + path, { perMessageDeflate: { threshold: 0 } });
    const [[peer]] = await Promise.all([once(upstream, "peer"), once(client, "open")]);
    return { client, peer };
  }

  const { client, peer } = await open("/v1/responses");
  const create = JSON.stringify({ type: "response.create", model: "gpt-6", input: "Tidy the cart." });
  client.send(create);
  expect(`${(await once(peer, "message"))[0]}`).toBe(create);
  for (const event of openaiEvents(openaiResponse([{ tool: "read", input: {} }]))) peer.send(JSON.stringify(event));
  await expect.poll(() => service.events).toMatchObject([{ model: "gpt-6", toolsCalled: ["read"] }]);
  peer.close(4000, "enough");
  expect((await once(client, "close")).map(String)).toEqual(["4000", "enough"]);

  // A first message in the same packet as the handshake.
  expect(`${(await once(new WebSocket(`${proxy.url}/v1/responses?greets`), "message"))[0]}`).toBe("hi");
  expect(await raw("GET /refused HTTP/1.1\nHost: localhost\nConnection: Upgrade\nUpgrade: websocket")).toMatch(
    /401 No.*who$/s,
  );

  const realtime = await open("/v1/realtime");
  realtime.client.terminate();
  await once(realtime.peer, "close");
  expect(proxy.output.stderr).toContain("A WebSocket is passed on but not reported");
});

test.runIf(process.platform === "linux")("a stream outlives the reader's death and the proxy's stop", async () => {
  const { service, proxy, begin, status } = await setUp();
  const { pid } = proxy.child;
  const readerId = () => Number(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
  const first = await begin();
  const killed = readerId();
  expect(killed).toBeGreaterThan(0);
  process.kill(killed, "SIGKILL");
  await expect.poll(status).toMatchObject({ readerRestarts: 1 });
  first.response.end("whole");
  expect(await text(await first.answered)).toBe("whole");
  await expect.poll(readerId).toBeGreaterThan(0);

  const second = await begin();
  const stopped = proxy.stop();
  await expect.poll(() => status().catch(() => "closed")).toBe("closed");
  second.response.end(JSON.stringify(anthropicMessage([])));
  expect(await text(await second.answered)).toContain("Done.");
  expect([await stopped, service.events.length]).toEqual([0, 1]);
  expect(proxy.output.stderr).toContain("Model calls: 1. Tool calls: 0. Bodies not read: 0. Events not stored: 0.");
});

test("the upstream and the service are reached through HTTPS_PROXY", async () => {
  const [outgoing, service] = [await forwardProxy(), await collector()];
  const { begin, proxy, host } = await setUp({
    address: async (url) => named(url),
    serviceUrl: named(service.url, "nines.test"),
  });
  const { response, answered } = await begin();
  response.end("{}");
  expect(await text(await answered)).toBe("{}");
  await proxy.stop();
  expect([service.events.length, outgoing.seen]).toEqual([
    1,
    [host, new URL(service.url).host].map((own, index) => `CONNECT ${named(own, index ? "nines.test" : undefined)}`),
  ]);
});

test.runIf(findProgram("openssl"))("an upstream's certificate is checked", async () => {
  const env = {};
  let front: string;
  const { begin } = await setUp({
    env,
    async address(url) {
      const { port, caFile } = await tlsFront(Number(new URL(url).port));
      Object.assign(env, { NODE_EXTRA_CA_CERTS: caFile });
      front = `https://127.0.0.1:${port}`;
      return front;
    },
  });
  const { response, answered } = await begin();
  response.end("{}");
  expect(await text(await answered)).toBe("{}");
  const doubting = await startCli(["proxy", "--upstream", front, "--port", "0"]);
  expect(await (await fetch(`${doubting.url}/v1/models`)).text()).toContain("SELF_SIGNED_CERT");
});

test.each([
  [["--upstream", "https://api.test/v1?key=SECRET"], "--upstream must be a plain address"],
  [["--upstream", "http://localhost:4319"], "the proxy's own address"],
])("%j is refused", async (flags, message) => {
  const { code, stderr } = await runCli(["proxy", ...flags]);
  expect([code, stderr.includes(message), stderr.includes("SECRET")]).toEqual([1, true, false]);
});
