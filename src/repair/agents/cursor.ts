import { z } from "zod";
import { failureOf, request } from "../../outbox/http.ts";
import { httpUrl, revealToken } from "../../outbox/secret.ts";
import { SetupError } from "../../outbox/send-errors.ts";
import { stableId } from "../../shared/digest.ts";
import { truncate } from "../../shared/format.ts";

import type { RepairSettings } from "../settings.ts";
import { stableUuid } from "../uuid.ts";
import { type Agent, type Assignment, instructionsFor } from "./agent.ts";

const REMEDY = "Check TOOLNINES_CURSOR_API_KEY, and that Cursor has access to the repository.";

/** Cursor answers these with 400 too. Not every answer has a code, so the words of the message count as well. */
const REMEDIES: [RegExp, string][] = [
  [
    /usage.limit|spend(ing)?.limit|hard.limit|usage.based.pricing|plan.required/i,
    "Raise the spending limit in Cursor's dashboard, or turn on usage-based pricing.",
  ],
  [/integration.not.connected/i, "Connect GitHub to Cursor, under Integrations in its dashboard."],
  [
    /\bbranch|_branch|startingRef/i,
    "Check repair.agent.branch, and that Cursor's GitHub app has access to the repository.",
  ],
  [/repository/i, "Give Cursor's GitHub app access to the repository."],
  [/model/i, "Set repair.agent.cursor.model to an id that Cursor's /v1/models lists, or leave it out."],
  [/storage.mode|privacy.mode/i, "Cloud agents need to store code. Allow that in Cursor's privacy settings."],
  [/api.key/i, REMEDY],
];

function remedyFor(status: number, body: string): string | undefined {
  // The spending limit is answered with 429 as well, and a pause does not lift that.
  if (status === 429) return body.includes("usage_limit_exceeded") ? REMEDIES[0]?.[1] : undefined;
  const code = /"code":\s*"(\w+)"/.exec(body)?.[1] ?? "";
  const remedyIn = (text: string): string | undefined => REMEDIES.find(([pattern]) => pattern.test(text))?.[1];
  return remedyIn(code) ?? remedyIn(body);
}

const address = httpUrl.nullish().catch(null);
const agentSchema = z.object({ url: address, latestRunId: z.string() });
const runSchema = z.object({
  status: z.string(),
  git: z.object({ branches: z.array(z.object({ prUrl: address })) }).nullish(),
});

function promptOf(assignment: Assignment): string {
  // Text cannot hold its own digest, so nothing in the report can close the tag.
  const tag = `report-${stableId(assignment.brief)}`;
  return `${instructionsFor(assignment)} The report is inside the tag below.\n\n<${tag}>\n${assignment.brief}\n</${tag}>`;
}

export function cursor({ agent, github }: RepairSettings): Agent & { test(): Promise<string> } {
  function call(path: string, body?: object): Promise<Response> {
    if (!agent.cursor.apiKey) throw new SetupError("there is no API key", "Set TOOLNINES_CURSOR_API_KEY.");
    const headers = { authorization: `Bearer ${revealToken(agent.cursor.apiKey)}` };
    return request({ url: `${agent.cursor.apiUrl}/v1/${path}`, body, headers, remedy: REMEDY });
  }

  async function answerOf(response: Response): Promise<unknown> {
    if (response.ok) return response.json();
    const remedy = response.status < 500 && remedyFor(response.status, await response.clone().text());
    const failure = await failureOf(response, REMEDY);
    throw remedy ? new SetupError(failure.message, remedy) : failure;
  }

  const site = new URL(github.apiUrl).origin.replace("//api.", "//");
  return {
    async launch(assignment) {
      const { filedUrl, url: issueUrl } = assignment.issue;
      const agentId = `bc-${stableUuid(filedUrl ?? issueUrl, assignment.round)}`;
      const response = await call("agents", {
        agentId,
        name: truncate(assignment.title, 100),
        prompt: { text: promptOf(assignment) },
        repos: [{ url: `${site}/${assignment.repository}`, startingRef: agent.branch }],
        autoCreatePR: true,
        model: agent.cursor.model && { id: agent.cursor.model },
      });
      const wasLaunched = response.status === 409 && (await response.clone().text()).includes("agent_id_conflict");
      const { url = null, latestRunId } = wasLaunched
        ? agentSchema.parse(await answerOf(await call(`agents/${agentId}`)))
        : z.object({ agent: agentSchema }).parse(await answerOf(response)).agent;
      return { ref: `agents/${agentId}/runs/${encodeURIComponent(latestRunId)}`, url };
    },
    async progress({ ref, pullRequestUrl: knownUrl }) {
      const response = await call(ref ?? "");
      // Someone has deleted the agent.
      if (response.status === 404) return response.text().then(() => ({ state: "failed", pullRequestUrl: knownUrl }));
      const { status, git } = runSchema.parse(await answerOf(response));
      const pullRequestUrl = git?.branches.find(({ prUrl }) => prUrl)?.prUrl ?? null;
      if (status === "FINISHED") return { state: "finished", pullRequestUrl };
      return { state: ["ERROR", "CANCELLED", "EXPIRED"].includes(status) ? "failed" : "running", pullRequestUrl };
    },
    async test() {
      await answerOf(await call("agents?limit=1"));
      return "Cursor takes the key (no agent was started)";
    },
  };
}
