import { Bug, EyeOff, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Scope } from "../../events/common.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { hiddenText } from "../../model/failure-counts.ts";
import { iso } from "../../shared/time.ts";
import { classColor } from "../charts/colors.ts";
import { useStatus, useView } from "../view/view.ts";
import { formatAgo, formatMoment } from "./format.ts";

export type Tone = "neutral" | "good" | "warn" | "bad" | "accent";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, children }: BadgeProps): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      {Icon && <Icon size={12} />}
      {children}
    </span>
  );
}

export function ClassBadge({ name }: { name: string }): ReactNode {
  if (name === UNKNOWN) {
    return (
      <Badge tone="bad" icon={Bug}>
        {name}
      </Badge>
    );
  }
  return (
    <Badge>
      <i className="swatch" style={{ background: classColor(name) }} />
      {name}
    </Badge>
  );
}

/** Marks the failures, out of `of`, that were reported as successes. */
export function HiddenBadge({ count = 0, of = count }: { count?: number | undefined; of?: number }): ReactNode {
  if (count === 0) return null;
  return (
    <span title="The tool reported success, and returned an error as its result">
      <Badge tone="warn" icon={EyeOff}>
        {hiddenText(count, of)}
      </Badge>
    </span>
  );
}

/** How long ago, or with `exact` the time in UTC. The reader's own time shows on hover. */
export function Time({ at, exact }: { at: string | number; exact?: boolean }): ReactNode {
  const { now } = useView();
  const time = new Date(at).getTime();
  return (
    <time dateTime={iso(time)} title={new Date(time).toLocaleString(undefined, { timeZoneName: "short" })}>
      {exact ? `${formatMoment(time)} UTC` : formatAgo(time, now)}
    </time>
  );
}

/** A share as a bar. It only repeats a figure that stands beside it. */
export function Meter({ share, tone = "accent" }: { share: number; tone?: Tone }): ReactNode {
  return (
    <span className={`meter ${tone}`} aria-hidden>
      <span style={{ width: `${100 * Math.min(1, Math.max(0, share))}%` }} />
    </span>
  );
}

/** Names the service and the environment where there are several to tell apart. */
export function ScopeBadges({ of: { service, environment } }: { of: Partial<Scope> }): ReactNode {
  const { services, environments } = useStatus();
  return (
    <>
      {services.length > 1 && service && <Badge>{service}</Badge>}
      {environments.length > 1 && environment && <Badge>{environment}</Badge>}
    </>
  );
}
