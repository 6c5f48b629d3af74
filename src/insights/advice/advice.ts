import { habitRulesOf } from "../../classify/habit-rules.ts";
import type { Advice, RarelyUsedTool } from "../../model/advice.ts";
import { shareOf } from "../../shared/estimate.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { iso } from "../../shared/time.ts";
import {
  failuresBySession,
  listSwitchFailures,
  listSwitchTotals,
  listTraitCounts,
  listTurnTotals,
} from "../../store/insights/habits.ts";
import { listToolOffers, listUnofferedTools, type ToolOffer } from "../../store/insights/offered-tools.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import { countModelCalls, latestModelCalls, latestToolCalls } from "../../store/recent.ts";
import type { InsightSource } from "../insight-source.ts";
import { rateCardsFor } from "../spend/prices.ts";
import { readContextRot } from "./context-rot.ts";
import { modelHabits, modelSwitch } from "./model-habits.ts";
import { notChecked } from "./not-checked.ts";
import { recommend } from "./recommend.ts";

/** Advice follows each session call by call. This many calls pin its shares down, and more would only take longer. */
const SAMPLE_CALLS = 50_000;
const RARE_SESSION_SHARE = 0.2;
/** "Every request", with room for the odd one that offers other tools, such as a request for a title. */
const ALWAYS_OFFERED_SHARE = 0.9;

export async function readAdvice(source: InsightSource, range: InsightFilter): Promise<Advice> {
  const { db } = source.store;
  const rules = habitRulesOf(source.config);
  const filter = await latestModelCalls(db, await latestToolCalls(db, range, SAMPLE_CALLS), SAMPLE_CALLS);
  const isAsked = (model: string): boolean => range.model === undefined || model === range.model;
  const [modelCalls, cards] = await Promise.all([countModelCalls(db, filter), rateCardsFor(source, filter)]);
  async function readSwitches() {
    const switches = modelCalls > 0 ? (await listSwitchTotals(db, filter)).filter(({ model }) => isAsked(model)) : [];
    return { switches, switchFailures: switches.length > 0 ? await listSwitchFailures(db, filter) : [] };
  }
  async function readGroups() {
    const contextRot = await readContextRot(db, filter);
    const ids = contextRot.groups.map(({ groupId }) => groupId);
    return { contextRot, groups: await failuresBySession(db, filter, ids) };
  }
  const [{ contextRot, groups }, offers, { switches, switchFailures }, everyCount, everyTurn, unoffered] =
    await Promise.all([
      readGroups(),
      modelCalls > 0 ? listToolOffers(db, filter, cards) : [],
      readSwitches(),
      // Which tools a harness has shows in what any of its models calls.
      listTraitCounts(db, { ...filter, model: undefined }),
      listTurnTotals(db, filter),
      listUnofferedTools(db, filter, rules.unofferedMessages),
    ]);
  const counts = everyCount.filter(({ model }) => isAsked(model));
  const turns = everyTurn.filter(({ agent }) => isAsked(agent));
  const working = everyCount.filter(({ calls, failures }) => calls > failures);
  const tools = new Map(
    groupBy(working, ({ service }) => service).map((group) => [group[0].service, group.map(({ tool }) => tool)]),
  );
  const toolsOf = (service: string): string[] => [
    ...(tools.get(service) ?? []),
    ...offers.filter(({ services }) => services.includes(service)).map(({ tool }) => tool),
  ];
  const findings = {
    sampledFrom: filter.from > range.from ? iso(filter.from) : null,
    toolCalls: sumOf(counts, ({ calls }) => calls),
    modelCalls,
    rarelyUsedTools: offers.filter(isRarelyUsed).map(rarelyUsedTool),
    unofferedTools: unoffered.map(({ tool, model, calls, sessions }) => ({ tool, model, calls, sessions })),
    contextRot,
    models: modelHabits({ counts, turns, toolsOf, habits: rules.shellHabits }),
    modelSwitches: switches.map((totals) => modelSwitch(totals, switchFailures, cards)),
  };
  const sources = { counts, offers, unoffered, turns, switches, groups, toolsOf };
  return { recommendations: recommend(findings, sources), notChecked: notChecked(findings, sources), ...findings };
}

function isRarelyUsed({ sessions, sessionsUsing, offers, requests }: ToolOffer): boolean {
  return sessions > 1 && offers >= ALWAYS_OFFERED_SHARE * requests && sessionsUsing / sessions < RARE_SESSION_SHARE;
}

function rarelyUsedTool(offer: ToolOffer): RarelyUsedTool {
  return {
    tool: offer.tool,
    sessionsUsing: shareOf(offer.sessionsUsing, offer.sessions),
    definitionTokens: offer.definitionTokens,
    savedTokens: offer.unusedTokens,
    savedUsd: offer.unusedUsd,
  };
}
