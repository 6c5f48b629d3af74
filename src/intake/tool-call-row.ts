import { GroupDirectory } from "../classify/group-directory.ts";
import { loadRules } from "../classify/load-rules.ts";
import { createTraitFinder } from "../classify/traits.ts";
import type { ToolCall } from "../events/tool-call.ts";
import { loadDecidedClasses } from "../groups/decisions.ts";
import { loadLinks, readLinks } from "../groups/link-groups.ts";
import { serial } from "../shared/serial.ts";
import { DAY_MS, floorTo } from "../shared/time.ts";
import { listRecentGroups } from "../store/groups-history.ts";
import { LINKS, MERGES, RECLASSIFY_REQUESTS, TEMPLATES } from "../store/groups-state.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import type { CommonColumns, FailureColumns, ToolCallRow } from "../store/rows.ts";
import { type CallDetails, createCallReader } from "./call-details.ts";
import type { DescribedFailure } from "./failure.ts";
import type { RowParts } from "./row-parts.ts";

/** A group that has been quiet for this long no longer counts towards the limit on groups. */
const COUNTED_DAYS = 30;
/** As many as the column holds. */
const ARRIVAL_INDEXES = 2 ** 32;

export interface ToolCallRows {
  /** `call.tool` is already redacted and within the limit on distinct tools. */
  toRow(call: ToolCall, common: CommonColumns): ToolCallRow;
  /** Reads again what users have said of error groups, and the rule files if they asked for that. */
  refresh(): Promise<void>;
}

export async function createToolCallRows({ config, store, redact }: RowParts): Promise<ToolCallRows> {
  const traitsOf = createTraitFinder(config, config.captureArguments !== "none");
  const latestRequest = async (): Promise<string | undefined> =>
    (await store.records.list(RECLASSIFY_REQUESTS, { activeOnly: true, limit: 1 }))[0]?.id;
  let rulesReadFor = await latestRequest();
  let readCall = createCallReader(config, redact, loadRules(config));
  const groups = new GroupDirectory(config.maxGroups, await loadLinks(store, redact));
  groups.decisions = await loadDecidedClasses(store.records);
  groups.reset(await listRecentGroups(store.db, COUNTED_DAYS));
  let [countedOn, today] = [0, 0];
  let arrivals = 0;
  const relink = onRecordChanges(store.db, [LINKS, MERGES, TEMPLATES], DAY_MS, async () =>
    groups.relink(await readLinks(store.records)),
  );
  // A slow reading must not land after a later one.
  const inTurn = serial();

  function failureColumns(failure: DescribedFailure, common: CommonColumns, details: CallDetails): FailureColumns {
    today = floorTo(common.receivedAt, DAY_MS);
    countedOn ||= today;
    const { errorClass, rule, fingerprint, groupId, title } = groups.place(common, failure);
    return {
      errorClass,
      declaredClass: failure.declaredClass,
      rule,
      fingerprint,
      groupId,
      title,
      errorMessage: failure.message,
      errorType: failure.type,
      errorCode: failure.code,
      errorStack: failure.stack,
      arguments: details.argumentValues,
      hidden: details.isHidden,
      toolState: details.toolState,
    };
  }

  return {
    toRow(call, common) {
      const details = readCall(call);
      const { argumentShape, program, failure } = details;
      return {
        table: "tool_calls",
        common,
        tool: call.tool,
        durationMs: call.durationMs ?? null,
        resultSize: details.resultSize ?? null,
        argumentShape,
        program,
        traits: traitsOf(call),
        failure: failure ? failureColumns(failure, common, details) : null,
        timeIsEnd: call.timeIsEnd ?? false,
        arrivalIndex: arrivals++ % ARRIVAL_INDEXES,
      };
    },
    async refresh() {
      groups.decisions = await loadDecidedClasses(store.records);
      await inTurn(() => relink(today));
      if (today > countedOn) {
        groups.reset(await listRecentGroups(store.db, COUNTED_DAYS));
        countedOn = today;
      }
      const request = await latestRequest();
      if (request === rulesReadFor) return;
      // Set first, so that a faulty file is reported once and the old rules stay.
      rulesReadFor = request;
      readCall = createCallReader(config, redact, loadRules(config));
    },
  };
}
