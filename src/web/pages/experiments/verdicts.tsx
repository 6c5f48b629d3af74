import { CircleCheck, Equal, Hourglass, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Verdict } from "../../../insights/experiments/schema.ts";
import { Badge } from "../../ui/badges.tsx";
import { inWords } from "../../ui/format.ts";

export const VERDICTS = {
  better: { tone: "good", icon: CircleCheck },
  worse: { tone: "bad", icon: OctagonAlert },
  no_worse: { tone: "accent", icon: Equal },
  no_clear_change: { tone: "neutral", icon: Equal },
  too_early: { tone: "neutral", icon: Hourglass },
  cannot_be_trusted: { tone: "warn", icon: TriangleAlert },
} as const;

/** Harm that was seen is shown even where the traffic cannot be trusted. */
export const shownAs = ({ verdict, trusted }: Verdict): keyof typeof VERDICTS =>
  trusted || verdict === "worse" ? verdict : "cannot_be_trusted";

export function VerdictBadge({ verdict }: { verdict: keyof typeof VERDICTS }): ReactNode {
  return <Badge {...VERDICTS[verdict]}>{inWords(verdict)}</Badge>;
}
