import { compileRule, type WrittenRule } from "../../classify/classify.ts";
import type { HabitRules } from "../../classify/habit-rules.ts";
import { createTraitFinder } from "../../classify/traits.ts";
import type { Event } from "../../events/event.ts";
import type { ToolCall } from "../../events/tool-call.ts";
import { messageOf } from "../../shared/errors.ts";
import { memo } from "../../shared/memo.ts";
import { type Block, BlockWriter } from "../../store/encode-rows.ts";
import type { CommonColumns, Refusal, Row } from "../../store/rows.ts";
import { createCallReader } from "../call-details.ts";
import { deployRow } from "../deploy-row.ts";
import { createIdentifiers } from "../identifiers.ts";
import { modelCallRow, modelCallsOf } from "../model-call-row.ts";
import { outcomeRow } from "../outcome-row.ts";
import { createRedact, createSecretKeyTest } from "../redact.ts";
import type { RowSettings } from "../row-parts.ts";
import { toolCallRow } from "../tool-call-row.ts";
import { commonColumnsReader } from "./common-columns.ts";
import { DraftNames, type Folded, type Folds, type NameUse } from "./draft-names.ts";

/** An event that a harness stated itself. One that was pieced together from telemetry ranks below it. */
export const STATED_CERTAINTY = 200;
/** As many as the column holds. */
export const ARRIVAL_INDEXES = 2 ** 32;
/** In characters. Names recur from event to event, so each is worked out once. */
const REMEMBERED_NAMES = 2_000_000;

/** All that a drafter goes by, as plain data, so that every thread can make the same one. */
export interface DrafterSetup {
  config: RowSettings;
  hashKey: string;
  rules: readonly WrittenRule[];
  habitRules: HabitRules;
}

/** What the events of one request share. */
export interface Stamp extends Pick<CommonColumns, "backfill" | "receivedAt"> {
  /** That of the event with index 0. */
  firstArrivalIndex: number;
}

/**
 * Events as redacted, classified and encoded rows, but for what depends on earlier events: whether their names are
 * within the limits, their failures' groups, and the history that their model calls repeat.
 */
export interface Draft {
  blocks: Block[];
  /** By their place in their table's block: the tool calls that failed, and the model calls that have digests. */
  unsettled: Record<Block["table"], number[]>;
  names: NameUse[];
  folds: Folds[];
  earliest: number;
  latest: number;
  /** By the event's index. */
  formerSessions: [index: number, sessionId: string][];
  /** Events that could not be made into rows. */
  refusals: Refusal[];
}

export type AddEvent = (event: Event, index: number, certainty: number) => void;

/** Drafts the events that `fill` adds. The names in `folded` are written as (other). */
export type Drafter = (stamp: Stamp, folded: Folded | undefined, fill: (add: AddEvent) => void) => Draft;

export function createDrafter({ config, hashKey, rules, habitRules }: DrafterSetup): Drafter {
  const redact = createRedact(config);
  const identifiers = createIdentifiers(hashKey, redact);
  const [redacted, secretKeys] = [memo<string>(REMEMBERED_NAMES), memo<boolean>(REMEMBERED_NAMES)];
  const testKey = createSecretKeyTest(config);
  const redactName = (name: string): string => redacted(name, redact);
  const parts = { config, redact, identifiers, redactName, isSecretKey: (key: string) => secretKeys(key, testKey) };
  const readCall = createCallReader(config, redact, rules.map(compileRule));
  const traitsOf = createTraitFinder(habitRules, config.captureArguments !== "none");
  const writer = new BlockWriter();

  return (stamp, folded, fill) => {
    const names = new DraftNames(redactName, folded);
    const commonOf = commonColumnsReader(parts, names, stamp);
    const [toolOnSuccess, toolOnFailure] = [names.of("tool"), names.of("tool", "", true)];
    const draft: Draft = {
      blocks: [],
      unsettled: { tool_calls: [], model_calls: [], other_events: [] },
      names: names.uses,
      folds: names.folds,
      earliest: Number.POSITIVE_INFINITY,
      latest: 0,
      formerSessions: [],
      refusals: [],
    };

    function callRow(given: ToolCall, common: CommonColumns, index: number): Row {
      const tool = (given.status === "error" ? toolOnFailure : toolOnSuccess)(given.tool, index);
      const call = tool === given.tool ? given : { ...given, tool };
      const details = readCall(call);
      // The SDK sends a call again when the service's own shapes show that it failed. That copy must win.
      if (details.isHidden && common.certainty === STATED_CERTAINTY) common.certainty++;
      return toolCallRow(call, common, details, traitsOf(call), (stamp.firstArrivalIndex + index) % ARRIVAL_INDEXES);
    }

    function rowOf(event: Exclude<Event, { type: "model_exchange" }>, index: number, certainty: number): Row {
      const common = commonOf(event, index, certainty);
      switch (event.type) {
        case "tool_call":
          return callRow(event, common, index);
        case "model_call":
          return modelCallRow(event, common, redactName);
        case "deploy":
          return deployRow(event, common, redact);
        default:
          return outcomeRow(event, common, parts);
      }
    }

    function keep(row: Row): void {
      const place = writer.add(row);
      const isUnsettled = row.table === "tool_calls" ? row.failure : row.table === "model_calls" && row.digests;
      if (isUnsettled) draft.unsettled[row.table].push(place);
      draft.earliest = Math.min(draft.earliest, row.common.time);
      draft.latest = Math.max(draft.latest, row.common.time);
    }

    try {
      fill((event, index, certainty) => {
        try {
          if (event.formerSessionId) draft.formerSessions.push([index, identifiers.session(event.formerSessionId)]);
          if (event.type !== "model_exchange") return keep(rowOf(event, index, certainty));
          for (const row of modelCallsOf(event).map((call) => rowOf(call, index, certainty))) keep(row);
        } catch (error) {
          // Nothing here does I/O, so this event would fail the same way for ever.
          draft.refusals.push({ index, reason: `toolnines failed on it: ${redact(messageOf(error))}` });
        }
      });
    } finally {
      // Also after a fault, or these rows would go out with the next request's.
      draft.blocks = writer.take();
    }
    return draft;
  };
}
