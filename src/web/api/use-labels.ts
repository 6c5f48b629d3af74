import type { LabelUse } from "../../store/labels.ts";
import type { Params } from "./client.ts";
import { SLOW_REFRESH_MS, useApi } from "./use-api.ts";

/** The labels of the latest calls in a filter, to choose from. */
export function useLabels(filter: Params): LabelUse[] {
  return useApi<{ labels: LabelUse[] }>("labels", filter, SLOW_REFRESH_MS).data?.labels ?? [];
}
