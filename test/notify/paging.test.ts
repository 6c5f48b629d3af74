import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { iso, MINUTE_MS } from "../../src/shared/time.ts";
import { anAlert } from "../support/example-alert.ts";
import { outbound } from "../support/outbound.ts";
import { freePort } from "../support/ports.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";
import { standIn } from "../support/stand-in.ts";

const ALERTMANAGER = findProgram("prometheus-alertmanager", "alertmanager");
const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

test("only a critical alert pages, under one key until it resolves; a webhook hears all, signed", async () => {
  const [pagerDuty, receiver] = [await standIn(() => ({ status: 202 })), await standIn()];
  const notify = {
    pagerduty: { routingKey: "key", apiUrl: pagerDuty.url },
    webhook: { url: receiver.url, secret: SECRET },
  };
  const { raise, pass, post, time } = await outbound({ notify });
  // The receiver's library checks the time of the signature against the real clock.
  time.now = Date.now();
  const alert = anAlert({ title: "x".repeat(2000) }, time.now);
  receiver.fail(/POST/, { status: 500 });
  await raise(alert);
  await pass();
  expect(pagerDuty.requests).toEqual([]);
  await raise({ ...alert, severity: "critical" });
  await pass(2000);
  await post("alerts/a1/acknowledgement", { author: "on-call" });
  await pass();
  await raise({ ...alert, severity: "critical", resolvedAt: iso(time.now) });
  await pass();

  const events = pagerDuty.requests.map(({ text }) => JSON.parse(text));
  expect(events).toMatchObject(
    ["trigger", "acknowledge", "resolve"].map((event_action) => ({
      event_action,
      routing_key: "key",
      dedup_key: "toolnines/a1",
    })),
  );
  expect(events[0].payload).toMatchObject({ severity: "critical", summary: expect.stringMatching(/^.{1024}$/) });
  const routed = receiver.requests.map(({ text, headers }) =>
    new Webhook(SECRET).verify(text, headers as Record<string, string>),
  );
  expect(routed).toMatchObject(
    ["opened", "opened", "escalated", "acknowledged", "resolved"].map((reason) => ({ type: `incident.${reason}` })),
  );
  expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(4);
});

test("a page that was held up until its alert ended wakes nobody, and no error shows the key in an address", async () => {
  const pagerDuty = await standIn(() => ({ status: 202 }));
  const receiver = await standIn(({ path }) => ({ status: 404, body: `Cannot POST ${path}` }));
  const url = `${receiver.url.replace("//", "//me:100%sure@")}/hooks/k3y-of-the-receiver`;
  const notify = { pagerduty: { routingKey: "key", apiUrl: pagerDuty.url }, webhook: { url, secret: SECRET } };
  const { raise, pass, get, time } = await outbound({ notify });
  pagerDuty.fail(/POST/, { status: 503 });
  await raise(anAlert({ severity: "critical" }));
  await pass();
  await raise(anAlert({ severity: "critical", resolvedAt: iso(time.now) }));
  await pass(MINUTE_MS);
  expect(pagerDuty.requests.slice(1).map(({ text }) => JSON.parse(text).event_action)).toEqual(["resolve"]);
  const { timeline } = await get(`incidents/${anAlert().incidentId}`);
  const texts = timeline.map(({ text }) => text);
  expect(texts).toContain("Did not tell pagerduty that it fired: it had ended by then");
  expect(texts).not.toContain("Told pagerduty that it fired");
  expect((await get("deliveries")).failing).toMatchObject([{ error: 'HTTP 404 "Cannot POST /hooks/…"' }]);
  expect(receiver.requests[0]?.headers.authorization).toBe(`Basic ${btoa("me:100%sure")}`);
});

test.skipIf(!ALERTMANAGER)(
  "the real Alertmanager holds an alert for as long as it fires, also after its own restart",
  async () => {
    const [folder, address] = [scratchFolder(), `127.0.0.1:${await freePort()}`];
    writeFileSync(join(folder, "config.yml"), "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n");
    const active = async () => (await fetch(`http://${address}/api/v2/alerts`)).json();
    async function start() {
      const flags = [
        `--config.file=${folder}/config.yml`,
        `--storage.path=${folder}`,
        `--web.listen-address=${address}`,
        "--cluster.listen-address=",
      ];
      const child = spawn(ALERTMANAGER ?? "", flags, { stdio: "ignore" });
      const exited = once(child, "exit");
      async function kill() {
        child.kill("SIGKILL");
        await exited;
      }
      onTestFinished(kill);
      await expect.poll(active).toEqual([]);
      return kill;
    }
    const kill = await start();
    const { raise, pass, time } = await outbound({ notify: { alertmanager: { url: `http://${address}/` } } });
    // Alertmanager goes by the real clock, so ours starts behind it.
    time.now = Date.now() - 3 * MINUTE_MS;
    const alert = anAlert({}, time.now);
    await raise(alert);
    await pass();
    const labels = { alertname: "error_rate_anomaly", tool: "grep", error_class: "Timeout", severity: "warning" };
    expect(await active()).toMatchObject([
      { labels, annotations: { summary: alert.title }, generatorURL: "https://nines.example/alerts/a1" },
    ]);

    await kill();
    await start();
    await pass(MINUTE_MS);
    expect(await active()).toMatchObject([{ labels }]);
    const wider = { ...alert, severity: "critical", model: null } as const;
    await raise(wider);
    await pass(1000);
    expect(await active()).toMatchObject([{ labels: { severity: "critical" } }]);
    await raise({ ...wider, tool: null });
    await pass(MINUTE_MS);
    expect(await active()).toHaveLength(1);
    await raise({ ...wider, tool: null, resolvedAt: iso(time.now) });
    await pass(1000);
    expect(await active()).toEqual([]);
  },
);
