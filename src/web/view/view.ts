import { createContext, use } from "react";
import { useLocation, useSearchParams } from "react-router";
import type { Status } from "../../server/routes/web.ts";
import { type Params, queryString } from "../../shared/query-string.ts";
import { iso, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import { type Range, rangeOf } from "./range.ts";

export const FILTERS = ["service", "environment", "model", "harnessVersion", "mcpServer", "label"] as const;
export type FilterName = (typeof FILTERS)[number];

export const RANGE_PARAMS = ["range", "from", "to"] as const;
/** What follows the reader through the menu. */
const CARRIED = [...RANGE_PARAMS, ...FILTERS];

/** The parameters that narrow what the current page shows. */
export const ObeyedContext = createContext<readonly string[] | undefined>(undefined);

export const StatusContext = createContext<Status | null>(null);

export function useStatus(): Status {
  const status = use(StatusContext);
  if (!status) throw new Error("Pages are drawn only once the service's status is known");
  return status;
}

export interface View {
  now: number;
  /** Where whatever is still open ends: now or, in a replay, with the files. */
  end: number;
  range: Range;
  /** The range, the service and the environment, as the API takes them. */
  scope: Params;
  /** `scope` with every other filter. */
  filter: Params;
  get(name: string): string | undefined;
  /** The label filters, each as `name=value`. */
  labels: string[];
  /** Changes the URL. An empty value removes its parameter. */
  set(changes: Params, options?: { replace: boolean }): void;
  zoom(range: TimeRange): void;
  /** A path within the app, with this range and these filters, or with those of them in `carried`. */
  href(path: string, changes?: Params, carried?: readonly string[]): string;
}

export function rangeParams({ from, to }: TimeRange): Params {
  return { from: iso(from), to: iso(to) };
}

export function stepParams(range: Range): Params {
  return { ...rangeParams(range), stepMinutes: range.stepMs / MINUTE_MS };
}

function paramsOf(search: URLSearchParams, names: readonly string[]): Params {
  return Object.fromEntries(names.map((name) => [name, search.getAll(name).filter(Boolean)]));
}

/** The name in `/section/NAME`. The router's own parameters decode twice, so `a%2Fb` would become `a/b`. */
export function usePathName(): string {
  return decodeURIComponent(useLocation().pathname.split("/")[2] ?? "");
}

/** The time range and the filters. They live in the URL alone, so that a link shows what its sender saw. */
export function useView(): View {
  const status = useStatus();
  const [search, setSearch] = useSearchParams();
  const now = Date.parse(status.now);
  const span = status.span && { from: Date.parse(status.span.from), to: Date.parse(status.span.to) };
  const range = rangeOf(search, { now, span, isReplay: status.mode === "replay" });
  const get: View["get"] = (name) => search.get(name) || undefined;
  const set: View["set"] = (changes, options) => {
    // Read afresh, since an earlier change may not have been drawn yet.
    const current = new URLSearchParams(location.search);
    const params = Object.entries({ ...paramsOf(current, [...current.keys()]), page: undefined, ...changes });
    setSearch(queryString(Object.fromEntries(params.filter(([, value]) => value !== ""))), options);
  };
  const labels = search.getAll("label").filter(Boolean);
  const scope = { ...rangeParams(range), service: get("service"), environment: get("environment") };
  return {
    now,
    end: status.mode === "replay" && span ? span.to : now,
    range,
    scope,
    filter: {
      ...scope,
      model: get("model"),
      harnessVersion: get("harnessVersion"),
      mcpServer: get("mcpServer"),
      label: labels,
    },
    labels,
    get,
    set,
    zoom: (zoomed) => set({ range: undefined, ...rangeParams(zoomed) }),
    href: (path, changes, carried = CARRIED) => path + queryString({ ...paramsOf(search, carried), ...changes }),
  };
}
