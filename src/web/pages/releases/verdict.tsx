import { CircleCheck, Hourglass, OctagonAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Release } from "../../../model/release.ts";
import { Badge } from "../../ui/badges.tsx";
import { inWords } from "../../ui/format.ts";

/** A large release takes seconds to judge, so pages take the stored verdict and say when it is from. */
export const RECENT_VERDICT = { maxAgeSeconds: 900 };

export const VERDICTS = {
  promote: { tone: "good", icon: CircleCheck },
  roll_back: { tone: "bad", icon: OctagonAlert },
  too_early: { tone: "neutral", icon: Hourglass },
} as const;

/** A pipeline gets `too_early` for all that is undecided, but a reader should not wait for what will not come. */
export function verdictText({ verdict, comparedWith, isFinal }: Release): string {
  if (comparedWith === "nothing") return "Not compared";
  return verdict === "too_early" && isFinal ? "Undecided" : inWords(verdict);
}

export function VerdictBadge({ release }: { release: Release }): ReactNode {
  return <Badge {...VERDICTS[release.verdict]}>{verdictText(release)}</Badge>;
}
