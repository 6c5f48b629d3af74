import { BellOff } from "lucide-react";
import type { ReactNode } from "react";
import type { AlertView } from "../../../alerts/view.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Card } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";
import { AlertList } from "./alert-list.tsx";
import { FailingDestinations } from "./deliveries.tsx";
import { IntakeWarnings } from "./intake-warnings.tsx";
import { Silences } from "./silences.tsx";

const STATES = [
  ["", "All"],
  ["open", "Open"],
  ["resolved", "Resolved"],
] as const;

export function AlertsPage(): ReactNode {
  const { scope, get, set } = useView();
  const state = get("state");
  const listed = useApi<Listed<"alerts", AlertView>>("alerts", { ...scope, model: get("model"), state, ...usePage() });
  return (
    <Page title="Alerts" filters={[...SCOPE_FILTERS, "model"]}>
      <FailingDestinations />
      <IntakeWarnings />
      <Card
        title="Alerts in this range"
        actions={
          <Segments label="State" value={state ?? ""} options={STATES} onChange={(chosen) => set({ state: chosen })} />
        }
        flush
      >
        <Loaded query={listed} height={240}>
          {({ alerts, nextOffset }) => (
            <>
              {alerts.length > 0 ? (
                <AlertList alerts={alerts} />
              ) : (
                <Empty icon={BellOff} title="No alert in this range" />
              )}
              <Pager nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
      <Silences />
    </Page>
  );
}
