import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Time, type Tone } from "./badges.tsx";

export interface Step {
  icon: LucideIcon;
  tone?: Tone;
  text: ReactNode;
  /** Absent for a step that is still to come. */
  time?: string;
}

export function Steps({ steps }: { steps: readonly Step[] }): ReactNode {
  return (
    <ol className="steps">
      {steps.map(({ icon: Icon, tone = "neutral", text, time }, index) => (
        <li key={index}>
          <Icon size={15} className={tone} />
          <div className={time ? undefined : "muted"}>
            <div>{text}</div>
            {time && (
              <p className="note">
                <Time at={time} exact />
              </p>
            )}
          </div>
        </li>
      ))}
    </ol>
  );
}
