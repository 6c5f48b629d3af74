import {
  keepPreviousData,
  notifyManager,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { useCallback, useSyncExternalStore } from "react";
import type { Warned } from "../../model/answer-warning.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { type ApiError, type Call, callApi, type Params } from "./client.ts";

export const REFRESH_MS = 10 * SECOND_MS;
/** For answers that take much work and change slowly. */
export const SLOW_REFRESH_MS = 60 * SECOND_MS;

export type Query<Answer> = UseQueryResult<Answer, ApiError>;
export type Listed<Key extends string, Item> = Record<Key, Item[]> & { nextOffset: number | null };

/** An answer of the API, kept fresh while the tab is in view. A null route asks nothing yet. */
export function useApi<Answer>(
  route: string | null,
  params: Params = {},
  refreshMs = REFRESH_MS,
  timeoutMs?: number,
): Query<Answer> {
  return useQuery<Answer, ApiError>({
    queryKey: [route, params],
    queryFn: ({ signal }) => callApi(route ?? "", { params, signal, timeoutMs }),
    enabled: route !== null,
    staleTime: refreshMs / 2,
    refetchInterval: refreshMs,
    // A range that ends now moves on every minute, which must not blank the page.
    placeholderData: keepPreviousData,
  });
}

/** For a record that need not exist, where 404 is an answer and no failure. */
export function useOptional<Answer>(route: string, refetchInterval: number): Query<Answer | null> {
  return useQuery<Answer | null, ApiError>({
    queryKey: [route, "optional"],
    queryFn: ({ signal }) =>
      callApi<Answer>(route, { signal }).catch((error: ApiError) =>
        error.status === 404 ? null : Promise.reject(error),
      ),
    refetchInterval,
  });
}

/** What the API has warned of in the answers that are on show, each message once. */
export function useWarnings(): string[] {
  const cache = useQueryClient().getQueryCache();
  const subscribe = useCallback((onChange: () => void) => cache.subscribe(notifyManager.batchCalls(onChange)), [cache]);
  // A snapshot must be equal to the last one while nothing has changed, which text is and an array is not.
  const snapshot = useSyncExternalStore(subscribe, () => {
    const warnings = cache
      .findAll({ type: "active" })
      .flatMap(({ state }) => (state.data as Warned | undefined)?.warnings ?? []);
    return JSON.stringify([...new Set(warnings.map(({ message }) => message))]);
  });
  return JSON.parse(snapshot);
}

export type Change = UseMutationResult<unknown, ApiError, Call & { route: string }>;

/** Sends a change, and is pending until everything on the page shows its effect. Its button goes in `AdminOnly`. */
export function useChange(): Change {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: ({ route, ...call }) => callApi(route, { method: "POST", ...call }),
    onSuccess: () => queries.invalidateQueries(),
    networkMode: "always",
  });
}
