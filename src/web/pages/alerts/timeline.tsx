import {
  Bell,
  BellOff,
  CircleAlert,
  CircleCheck,
  Pencil,
  PowerOff,
  Rocket,
  Send,
  TrendingUp,
  UserCheck,
  UserX,
} from "lucide-react";
import type { ReactNode } from "react";
import type { TimelineEntry } from "../../../alerts/timeline.ts";
import type { AlertView, IncidentDetail } from "../../../alerts/view.ts";
import { path } from "../../api/client.ts";
import { useApi } from "../../api/use-api.ts";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { type Step, Steps } from "../../ui/steps.tsx";
import { Deliveries } from "./deliveries.tsx";

const LOOKS: Record<TimelineEntry["type"], Pick<Step, "icon" | "tone">> = {
  deploy: { icon: Rocket, tone: "accent" },
  began: { icon: TrendingUp, tone: "warn" },
  fired: { icon: Bell, tone: "bad" },
  changed: { icon: Pencil },
  downtime: { icon: PowerOff, tone: "warn" },
  acknowledged: { icon: UserCheck },
  handed_back: { icon: UserX },
  silenced: { icon: BellOff },
  unsilenced: { icon: Bell },
  resolved: { icon: CircleCheck, tone: "good" },
  notified: { icon: Send },
  not_notified: { icon: CircleAlert, tone: "warn" },
};

/** Of the alert's whole incident. Unless every message was sent, the deliveries follow, to say why. */
export function IncidentTimeline({ alert }: { alert: AlertView }): ReactNode {
  const incident = useApi<IncidentDetail>(path`incidents/${alert.incidentId}`);
  const types = incident.data?.timeline.map(({ type }) => type);
  const silentBecause = alert.backfill
    ? "It was found in imported history."
    : alert.silence
      ? "It is silenced."
      : undefined;
  const stepOf = ({ type, time, text, alertId = alert.id }: TimelineEntry): Step => ({
    ...LOOKS[type],
    time,
    text: type === "fired" && alertId !== alert.id ? <ViewLink to={path`/alerts/${alertId}`}>{text}</ViewLink> : text,
  });
  return (
    <>
      <Card title="Timeline">
        <Loaded query={incident} height={120}>
          {({ timeline }) => <Steps steps={timeline.map(stepOf)} />}
        </Loaded>
      </Card>
      {types && (types.includes("not_notified") || !types.includes("notified")) && (
        <Deliveries subject={alert.incidentId} silentBecause={silentBecause} />
      )}
    </>
  );
}
