import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ENVIRONMENT } from "../../src/config/config.ts";
import { loadConfig } from "../../src/config/load.ts";
import { type Role, roleProblem } from "../../src/service/roles.ts";
import { proxyFor } from "../../src/shared/network/proxy-variables.ts";
import { VERSION } from "../../src/shared/package-files.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";

const DEPLOY = join(import.meta.dirname, "../../deploy");
const run = (program: string, args: string[]) =>
  execFileSync(program, args, { cwd: DEPLOY, encoding: "utf8", stdio: "pipe" });

function written(name: string, text: string) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, text);
  return file;
}

/** What `serve` would make of a container's arguments, environment and settings file. */
function startsWith(args: string[], environment: Record<string, string>, settings: string) {
  const known = ["CONFIG", ...Object.keys(ENVIRONMENT)].map((name) => `TOOLNINES_${name}`);
  expect([...known, "https_proxy", "http_proxy", "no_proxy"]).toEqual(expect.arrayContaining(Object.keys(environment)));
  const config = loadConfig(settings, environment);
  const roles = args.includes("--role") ? [args.at(-1) as Role] : (["api", "consumer", "evaluator"] as const);
  const has = { server: config.store.clickhouseUrl !== undefined, kafka: config.kafka.brokers.length > 0 };
  expect(roleProblem(roles, has)).toBeUndefined();
  return config;
}

describe.skipIf(!findProgram("docker-compose"))("Compose", () => {
  const example = readFileSync(join(DEPLOY, "env.example"), "utf8");
  const filled = example.replace(/^(\w*(?:ADMIN|INGEST|READ)_TOKEN|\w+PASSWORD)=$/gm, "$1=$1-0123456789");
  const config = (file: string, env: string) =>
    JSON.parse(run("docker-compose", ["-f", file, "--env-file", written("env", env), "config", "--format", "json"]));

  test.each([
    ["compose.yaml", ["toolnines"]],
    ["compose.scaled.yaml", ["api", "consumer", "evaluator"]],
  ])("%s gives settings that the service takes, and mounts files that exist", (file, ours) => {
    const { services } = config(file, filled.replace("OUTGOING_PROXY=", "$&proxy.test:3128"));
    for (const name of ours) {
      const { command, environment } = services[name];
      expect(startsWith(command ?? [], environment, join(DEPLOY, "toolnines.yaml")).tokens.admin).toHaveLength(1);
      expect(proxyFor(new URL("https://slack.test"), environment)?.origin).toBe("http://proxy.test:3128");
    }
    for (const name of Object.keys(services)) {
      const { volumes = [], ports = [] } = services[name];
      for (const { type, source } of volumes) if (type === "bind") expect(existsSync(source), source).toBe(true);
      for (const port of ports) expect(port.host_ip).toBe("127.0.0.1");
    }
    expect(() => config(file, example)).toThrow("set it in deploy/.env");
  });
});

describe.skipIf(!findProgram("helm"))("the Helm chart", () => {
  function render(values: object) {
    const all = { image: { repository: "registry.example/toolnines" }, existingSecret: "tokens", ...values };
    const args = ["helm/toolnines", "--values", written("values.yaml", JSON.stringify(all))];
    run("helm", ["lint", "--strict", ...args]);
    const objects = parseAllDocuments(run("helm", ["template", "monitor", ...args])).map((document) => document.toJS());
    const settings = written("toolnines.yaml", objects.find(({ kind }) => kind === "ConfigMap").data["toolnines.yaml"]);
    const workloads = objects.filter(({ spec }) => spec?.template);
    const configs = workloads.map(({ spec }) => {
      const [{ args, env, image }] = spec.template.spec.containers;
      expect(image).toBe(`registry.example/toolnines:${VERSION}`);
      expect(spec.template.metadata.labels).toEqual(spec.selector.matchLabels);
      return startsWith(args, Object.fromEntries(env.map(Object.values)), settings);
    });
    const { selector } = objects.find(({ kind }) => kind === "Service").spec;
    expect(workloads[0].spec.template.metadata.labels).toEqual(selector);
    const replicas = Object.fromEntries(workloads.map(({ metadata, spec }) => [metadata.name, spec.replicas]));
    return { kinds: objects.map(({ kind }) => kind), replicas, config: configs[0] };
  }
  const clickhouse = { url: "https://toolnines@clickhouse.example:8443/toolnines" };

  test("runs one pod with a volume by default, with the settings as given", () => {
    const { kinds, replicas, config } = render({
      settings: { retention: { rawDays: 7 }, redaction: { keys: ["a: b'\""] } },
    });
    expect(kinds).toContain("StatefulSet");
    expect(replicas).toEqual({ "monitor-toolnines": 1 });
    expect(config).toMatchObject({ retention: { rawDays: 7 }, redaction: { keys: ["a: b'\""] } });
  });

  test("never runs two evaluators unless Kafka is there to choose between them", () => {
    expect(render({ clickhouse }).replicas).toEqual({ "monitor-toolnines-api": 2, "monitor-toolnines-evaluator": 1 });
    const extras = { ingress: { host: "toolnines.example", tlsSecret: "tls" }, podMonitor: { enabled: true } };
    const { kinds, replicas, config } = render({ clickhouse, kafka: { brokers: ["a:9092", "b:9092"] }, ...extras });
    expect(Object.values(replicas)).toEqual([2, 2, 2]);
    expect(config?.kafka.brokers).toEqual(["a:9092", "b:9092"]);
    expect(kinds).toEqual(expect.arrayContaining(["Ingress", "PodMonitor"]));
  });

  test("says what it cannot do without", () => {
    expect(() => render({ existingSecret: "" })).toThrow("Set existingSecret");
  });
});

test.skipIf(!findProgram("promtool"))(
  "the Prometheus rules fire on the service's own trouble, and not on health",
  () => {
    expect(run("promtool", ["check", "config", "--syntax-only", "prometheus/prometheus.yml"])).toContain("SUCCESS");
    expect(run("promtool", ["test", "rules", join(import.meta.dirname, "rules.test.yaml")])).toContain("SUCCESS");
  },
);
