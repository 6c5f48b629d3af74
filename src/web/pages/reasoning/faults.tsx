import { CircleCheck, CircleDashed } from "lucide-react";
import { type ReactNode, useState } from "react";
import { counted } from "../../../shared/format.ts";
import type { Step } from "../../../store/model-call-sql.ts";
import { path } from "../../api/client.ts";
import { Time } from "../../ui/badges.tsx";
import { ShowMore } from "../../ui/first-rows.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Empty } from "../../ui/states.tsx";

export const FAULTS_SHOWN = 6;
const MAX_FAULTS = 10_000;

interface Fault extends Step {
  model: string;
  time: string;
  badge: ReactNode;
  explanation: string;
  remedy: string;
  /** How it relates to an earlier call. */
  origin: string;
}

/** To a session's page, with one of its model calls singled out. */
export function StepLink({
  sessionId,
  eventId,
  className,
  children,
}: Step & { className?: string; children: ReactNode }): ReactNode {
  return (
    <ViewLink to={path`/sessions/${sessionId}`} params={{ step: eventId }} className={className}>
      {children}
    </ViewLink>
  );
}

export function useFaultLimit(): [limit: number, showMore: () => void] {
  const [limit, setLimit] = useState(FAULTS_SHOWN);
  return [limit, () => setLimit(Math.min(MAX_FAULTS, limit * 4))];
}

/** No fault is good news only if something was checked. */
export function NoFaults({ checked }: { checked: number | undefined }): ReactNode {
  if (checked === undefined) return null;
  return checked > 0 ? (
    <Empty icon={CircleCheck} title={`None in the ${counted(checked, "request")} that could be checked`} />
  ) : (
    <Empty icon={CircleDashed} title="No request could be checked" />
  );
}

interface FaultListProps {
  faults: readonly Fault[];
  empty: ReactNode;
  /** Given when there are earlier ones. */
  showMore: (() => void) | undefined;
}

/** Model calls that went wrong, each with the way to its step. */
export function FaultList({ faults, empty, showMore }: FaultListProps): ReactNode {
  if (faults.length === 0) return empty;
  return (
    <>
      <ul className="items">
        {faults.map(({ sessionId, eventId, model, time, badge, explanation, origin, remedy }, index) => (
          <li key={index} className="wraps">
            <div className="row spread">
              <div className="row">
                {badge}
                <StepLink sessionId={sessionId} eventId={eventId} className="title">
                  {sessionId}
                </StepLink>
                <span className="note">{model}</span>
              </div>
              <span className="note">
                <Time at={time} />
              </span>
            </div>
            <p>{explanation}</p>
            <p className="note">
              Request <code>{eventId}</code>
              {origin}.
            </p>
            {faults.findIndex((other) => other.remedy === remedy) === index && <p className="note">{remedy}</p>}
          </li>
        ))}
      </ul>
      {showMore && <ShowMore note={`The latest ${faults.length}`} onClick={showMore} />}
    </>
  );
}
