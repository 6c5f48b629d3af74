import type { AlertView } from "../../alerts/view.ts";
import type { StoredDeploy } from "../../model/deploy.ts";
import type { Params } from "../api/client.ts";
import { type Listed, useApi } from "../api/use-api.ts";
import { useView } from "../view/view.ts";
import type { Marks } from "./time-chart.tsx";

/** The deploys and the alerts within a filter, for whichever alerts a chart is about. */
export function useMarks({
  from,
  to,
  service,
  environment,
  tool,
  model,
}: Params): (isShown?: (alert: AlertView) => boolean) => Marks {
  const { end } = useView();
  const scope = { from, to, service, environment };
  const deploys = useApi<Listed<"deploys", StoredDeploy>>("deploys", { ...scope, limit: 50 }).data?.deploys ?? [];
  const alerts =
    useApi<Listed<"alerts", AlertView>>("alerts", { ...scope, tool, model, limit: 100 }).data?.alerts ?? [];
  return (isShown = () => true) => ({
    deploys: deploys.map(({ time, harnessVersion }) => ({ time: Date.parse(time), label: harnessVersion ?? "" })),
    alerts: alerts.filter(isShown).map(({ title, since, resolvedAt }) => ({
      label: title,
      from: Date.parse(since),
      to: resolvedAt ? Date.parse(resolvedAt) : end,
    })),
  });
}
