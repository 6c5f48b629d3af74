import { AGENT_RUN, type AgentRun, ISSUE, REPAIR } from "../../model/repair.ts";

import type { Sender } from "../../outbox/outbox.ts";
import { RefusedError } from "../../outbox/send-errors.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { put } from "../../store/records.ts";
import { buildBrief } from "../brief/brief.ts";
import { titleText } from "../brief/escape.ts";
import { briefMarkdown } from "../brief/markdown.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { repositoryFor } from "../trackers/trackers.ts";
import type { Agent, Progress } from "./agent.ts";
import { cursor } from "./cursor.ts";
import { AGENT_DESTINATION } from "./launches.ts";

const POLL_EVERY_MS = MINUTE_MS;

export function agentSender(provider: AgentRun["provider"], dependencies: RepairDependencies): Sender {
  const { config } = dependencies;
  const { records } = dependencies.store;
  let loading: Promise<Agent> | undefined;
  const create = async (): Promise<Agent> =>
    provider === "cursor" ? cursor(config.repair) : (await import("./github-agents.ts"))[provider](config.repair);
  const load = (): Promise<Agent> => (loading ??= create());

  async function progressOf(run: AgentRun, now: number): Promise<Progress> {
    const issue = await records.get(ISSUE, run.repairId);
    const isLate = now - run.startedAt >= config.repair.agent.timeoutHours * HOUR_MS;
    const given: Progress = { state: isLate ? "timed_out" : "running", pullRequestUrl: run.pullRequestUrl };
    if (!issue || run.provider !== provider) return given;
    // An agent that cannot be asked must not keep its place for ever.
    const progress = await (await load()).progress(run, issue).catch((failure: unknown) => {
      if (!isLate) throw failure;
      return given;
    });
    return progress.state === "running" ? { ...progress, state: given.state } : progress;
  }

  const polledAt = new Map<string, number>();
  return {
    name: AGENT_DESTINATION,
    // Cursor takes 20 requests a minute.
    spacingMs: 3000,
    async send(delivery, now) {
      const repair = await records.get(REPAIR, delivery.subject);
      const issue = await records.get(ISSUE, delivery.subject);
      const repository = repair && repositoryFor(config, repair);
      if (!repair?.agentOrder || !issue || !repository) throw new RefusedError("the repair has no issue or repository");
      const { round } = repair.agentOrder;
      if (repair.state !== "open" || (await records.get(AGENT_RUN, repair.id))?.round === round) return [];
      // A launch that was blocked gave up its place, and another may have taken it. It is ordered anew in its turn,
      // as is one whose issue cannot be read, once that is over.
      const others = (await records.list(AGENT_RUN, { activeOnly: true })).filter((run) => run.repairId !== repair.id);
      if (issue.absence || others.length >= config.repair.agent.maxRunning) return "dropped";
      const brief = briefMarkdown(await buildBrief(dependencies, repair), config);
      const title = titleText(dependencies.redactStored(repair).title, 200);
      const assignment = { issue, repository, title, brief, round, requestedAt: delivery.createdAt };
      const launched = await (await load()).launch(assignment);
      const run = { repairId: repair.id, round, provider, startedAt: now, pullRequestUrl: null };
      return [put(AGENT_RUN, { ...run, state: "running", ...launched })];
    },
    async poll(now) {
      const running = await records.list(AGENT_RUN, { activeOnly: true });
      const lastPoll = ({ repairId }: AgentRun): number => polledAt.get(repairId) ?? 0;
      const [run] = running.sort((a, b) => lastPoll(a) - lastPoll(b));
      if (!run || now - lastPoll(run) < POLL_EVERY_MS) return;
      polledAt.set(run.repairId, now);
      const progress = await progressOf(run, now);
      if (progress.state !== run.state || progress.pullRequestUrl !== run.pullRequestUrl)
        await records.save(put(AGENT_RUN, { ...run, ...progress }));
    },
  };
}
