import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { path } from "../../api/client.ts";
import { Time } from "../../ui/badges.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Empty } from "../../ui/states.tsx";

interface Fault {
  sessionId: string;
  model: string;
  time: string;
  badge: ReactNode;
  explanation: string;
}

/** Model calls that went wrong, each with the way to its session. */
export function FaultList({ faults }: { faults: readonly Fault[] }): ReactNode {
  if (faults.length === 0) return <Empty icon={CircleCheck} title="None in this range" />;
  return (
    <ul className="items">
      {faults.map(({ sessionId, model, time, badge, explanation }, index) => (
        <li key={index}>
          <div className="row spread">
            <div className="row">
              {badge}
              <ViewLink to={path`/sessions/${sessionId}`} className="title">
                {sessionId}
              </ViewLink>
              <span className="note">{model}</span>
            </div>
            <span className="note">
              <Time at={time} />
            </span>
          </div>
          <p className="note">{explanation}</p>
        </li>
      ))}
    </ul>
  );
}
