import { CircleAlert, CircleCheck, Clock, Lock } from "lucide-react";
import type { ReactNode } from "react";
import type { DeliveryView } from "../../../model/delivery.ts";
import type { FailingDestination } from "../../../outbox/health.ts";
import { counted } from "../../../shared/format.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { Loaded, Problem } from "../../ui/states.tsx";
import { type Step, Steps } from "../../ui/steps.tsx";
import { useStatus } from "../../view/view.ts";

type Answer = Listed<"deliveries", DeliveryView> & { failing: FailingDestination[] };

const STATES = {
  sent: { icon: CircleCheck, tone: "good", words: "sent to" },
  pending: { icon: Clock, tone: "warn", words: "on its way to" },
  blocked: { icon: Lock, tone: "bad", words: "blocked from" },
  failed: { icon: CircleAlert, tone: "bad", words: "failed to reach" },
} as const;

export function FailingDestinations(): ReactNode {
  const failing = useApi<Answer>("deliveries", { limit: 1 }).data?.failing ?? [];
  return failing.map(({ destination, since, waiting, error, mend }) => (
    <Problem key={destination}>
      <b>Messages are not reaching {destination}</b> since <Time at={since} exact /> ({waiting} waiting): {error} {mend}
    </Problem>
  ));
}

function stepOf(delivery: DeliveryView): Step {
  const { state, isDropped, reason, destination, error, mend, attempts, finishedAt, createdAt } = delivery;
  const { icon, tone, words } = STATES[state];
  const text = (
    <>
      {inWords(reason)}: {isDropped ? "already over, so not sent to" : words} <b>{destination}</b>
      {error && state !== "sent" && (
        <p className="note bad">
          {error} ({counted(attempts, "try", "tries")}) {mend}
        </p>
      )}
    </>
  );
  return { icon, tone, text, time: finishedAt ?? createdAt };
}

/** `silentBecause` is why nothing was sent, where the caller knows. */
export function Deliveries({ subject, silentBecause }: { subject: string; silentBecause?: string }): ReactNode {
  const { mode } = useStatus();
  const listed = useApi<Answer>("deliveries", { subject, limit: 20 });
  const why =
    mode === "live" ? (silentBecause ?? "No destination is set, or no route matches.") : `A ${mode} sends nothing out.`;
  return (
    <Card title="Deliveries">
      <Loaded query={listed} height={40}>
        {({ deliveries }) =>
          deliveries.length > 0 ? (
            <Steps steps={deliveries.toReversed().map(stepOf)} />
          ) : (
            <p className="muted">Nothing was sent. {why}</p>
          )
        }
      </Loaded>
    </Card>
  );
}
