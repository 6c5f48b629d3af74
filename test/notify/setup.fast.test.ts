import { expect, test } from "vitest";
import { z } from "zod";
import { destinationsFor } from "../../src/model/route.ts";
import { destinationsOf, routesOf } from "../../src/notify/destinations.ts";
import { notifySettings } from "../../src/notify/settings.ts";
import { setupProblems } from "../../src/notify/setup-problems.ts";
import { repairSettings } from "../../src/repair/settings.ts";
import { anAlert } from "../support/example-alert.ts";

const testConfig = (settings: object) => z.object({ ...notifySettings, ...repairSettings }).parse(settings);

test("the first route with destinations decides, unless it says to continue", () => {
  const routes = routesOf(
    testConfig({
      notify: {
        routes: [
          { match: { service: "evals" }, repository: "acme/evals" },
          { match: { model: ["gpt-*", "o3"], severity: "warning" }, to: "pagerduty", continue: true },
          { match: { tool: "grep" }, to: ["webhook"] },
        ],
      },
    }).notify,
  );
  const told = (fields: object) => [...destinationsFor(routes, anAlert(fields))];
  expect(told({ service: "evals" })).toEqual(["webhook"]);
  expect(told({ model: "gpt-5.5" })).toEqual(["pagerduty", "webhook"]);
  expect(told({ tool: null })).toEqual(["slack", "slack-webhook", "alertmanager", "webhook"]);
  expect(told({ tool: null, severity: "critical" })).toContain("pagerduty");
});

test("what is half set up is named", () => {
  const errors = (settings: object) => setupProblems(testConfig(settings)).map(({ error }) => error);
  expect(errors({})).toEqual([]);
  expect(errors({ notify: { slack: { token: "t" } }, repair: { github: { repo: "a/b" } } })).toEqual([
    "there is a token but no channel",
    "there is a repository but no token",
  ]);
  expect(errors({ notify: { routes: [{ to: "pagerduty" }] } })).toEqual(["a route names it, but it is not set up"]);
});

test.each([
  [{ notify: { webhook: { url: "https://hook.example" } } }, "there is a URL but no secret", "WEBHOOK_SECRET"],
  [{ notify: { webhook: { secret: "s" } } }, "there is a secret but no URL", "WEBHOOK_URL"],
  [{ repair: { github: { token: "t" } } }, "no repository is named", "GITHUB_REPO"],
  [{ repair: { linear: { apiKey: "k" } } }, "no team is named", "LINEAR_TEAM"],
])("%j is off, and says what to set", (settings, error, variable) => {
  const config = testConfig(settings);
  expect(setupProblems(config)).toMatchObject([{ error, mend: `Set TOOLNINES_${variable}.` }]);
  expect(destinationsOf(config.notify)).toEqual([]);
});
