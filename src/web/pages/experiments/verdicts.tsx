import { CircleCheck, Equal, Hourglass, OctagonAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { EvalComparison } from "../../../insights/evals/schema.ts";
import type { Verdict } from "../../../insights/experiments/schema.ts";
import { Badge } from "../../ui/badges.tsx";
import { inWords } from "../../ui/format.ts";

export const VERDICTS = {
  better: { tone: "good", icon: CircleCheck },
  worse: { tone: "bad", icon: OctagonAlert },
  no_worse: { tone: "accent", icon: Equal },
  no_clear_change: { tone: "neutral", icon: Equal },
  too_early: { tone: "neutral", icon: Hourglass },
} as const;

export function VerdictBadge({ verdict }: { verdict: (Verdict | EvalComparison)["verdict"] }): ReactNode {
  return <Badge {...VERDICTS[verdict]}>{inWords(verdict)}</Badge>;
}
