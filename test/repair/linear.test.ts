import { expect, test } from "vitest";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { editCalls, raiseBug } from "../support/bugs.ts";
import { outbound } from "../support/outbound.ts";
import { standIn } from "../support/stand-in.ts";

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
const STATES = ["completed", "unstarted", "backlog"].map((type, position) => ({ id: `state-${type}`, type, position }));
const refusal = (code: string, message: string) => ({
  status: 400,
  body: { errors: [{ message, extensions: { code } }] },
});

async function linearStandIn() {
  const issues: { id: string; description: string; state: { type: string }; completedAt?: string }[] = [];
  const comments: { id: string; body: string }[] = [];
  const server = await standIn(({ headers, text }) => {
    if (headers.authorization !== "linear-stand-in") return refusal("AUTHENTICATION_ERROR", "Authentication required");
    const { query, variables } = JSON.parse(text);
    const { input, filter, key, id } = variables;
    const data = (value: object) => ({ body: { data: value } });
    if (query.includes("teams("))
      return data({ teams: { nodes: key === "ENG" ? [{ id: "team", states: { nodes: STATES } }] : [] } });
    if (query.includes("issues("))
      return data({ issues: { nodes: issues.filter((issue) => filter.id.in.includes(issue.id)) } });
    if (query.includes("issueUpdate(")) {
      Object.assign(issues.find((issue) => issue.id === id) ?? {}, {
        state: STATES.find((state) => state.id === input.stateId),
      });
      return data({ issueUpdate: { success: true } });
    }
    if (!UUID_V4.test(input.id)) return refusal("INVALID_INPUT", "id must be a UUID");
    if ([...issues, ...comments].some((known) => known.id === input.id))
      return refusal("INPUT_ERROR", "conflict on insert of Issue");
    if (query.includes("commentCreate(")) comments.push(input);
    else
      issues.push({
        ...input,
        identifier: "ENG-1",
        url: "https://linear.example/ENG-1",
        state: { type: "backlog" },
        team: { key: "ENG" },
      });
    return data({ created: { success: true } });
  });
  return { ...server, issues, comments, settings: { apiKey: "linear-stand-in", team: "ENG", apiUrl: server.url } };
}

test("Linear gets one issue though an answer is lost, has it reopened when the fix fails, and can cancel it", async () => {
  const linear = await linearStandIn();
  const service = await outbound({ repair: { linear: linear.settings } });
  const { runtime, time, pass, restart, get } = service;
  linear.fail(/POST/, refusal("RATELIMITED", "Rate limit exceeded"));
  // The first request of a try looks up the team, and the second creates the issue.
  const id = await raiseBug(service);
  await pass();
  await pass(MINUTE_MS - 1);
  expect(linear.requests).toHaveLength(1);
  linear.fail(/POST/, { body: { data: { teams: { nodes: [{ id: "team" }] } } } });
  linear.fail(/POST/, { status: 502, afterWrite: true });
  await pass(1);
  restart();
  await pass(MINUTE_MS);
  expect(linear.issues).toMatchObject([{ description: expect.stringContaining("applyEdit") }]);
  expect((await get(`repairs/${id}`)).issue).toEqual({
    tracker: "linear",
    key: "ENG-1",
    url: "https://linear.example/ENG-1",
  });

  Object.assign(linear.issues[0] ?? {}, { state: { type: "completed" }, completedAt: iso(time.now) });
  await runtime.send(editCalls(time.now + HOUR_MS, { harnessVersion: "1.4.3" }));
  await pass(HOUR_MS);
  expect(linear.issues).toMatchObject([{ state: { type: "unstarted" } }]);
  expect(linear.comments).toMatchObject([
    { body: "It goes on: 60 failures in 300 calls and 60 sessions on harness 1.4.3." },
  ]);

  Object.assign(linear.issues[0] ?? {}, { state: { type: "canceled" } });
  await pass(HOUR_MS);
  expect((await get(`repairs/${id}`)).state).toBe("declined");
});
