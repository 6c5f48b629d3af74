import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { type IntakeWarningView, OTHER } from "../../../model/intake-warning.ts";
import { counted } from "../../../shared/format.ts";
import { useApi } from "../../api/use-api.ts";
import { Time } from "../../ui/badges.tsx";
import { useView } from "../../view/view.ts";

const MAX_SHOWN = 3;

const headingOf = (warning: IntakeWarningView): string =>
  warning.kind === "clock_skew"
    ? `A wrong clock in ${warning.service}/${warning.environment}`
    : `Names are counted as ${OTHER}`;

/** What had to be changed in recent events, since the figures below rest on it. */
export function IntakeWarnings(): ReactNode {
  const { get } = useView();
  const all = useApi<{ intakeWarnings: IntakeWarningView[] }>("intake-warnings").data?.intakeWarnings ?? [];
  const warnings = all.filter(
    (one) =>
      one.kind !== "clock_skew" ||
      (["service", "environment"] as const).every((field) => (get(field) ?? one[field]) === one[field]),
  );
  return (
    <>
      {warnings.slice(0, MAX_SHOWN).map((warning) => (
        <p key={headingOf(warning) + warning.message} className="callout" role="status">
          <TriangleAlert size={14} className="warn" />
          <span>
            <b>{headingOf(warning)}</b>, last seen <Time at={warning.lastAt} />. {warning.message}.
          </span>
        </p>
      ))}
      {warnings.length > MAX_SHOWN && (
        <p className="note">And {counted(warnings.length - MAX_SHOWN, "more warning")}.</p>
      )}
    </>
  );
}
