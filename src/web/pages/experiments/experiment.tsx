import { FlaskConical, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { describeCoverage, describeUnmeasured } from "../../../insights/experiments/coverage.ts";
import type { Comparison, Experiment, Verdict } from "../../../insights/experiments/schema.ts";
import { mayBeReworded } from "../../../insights/experiments/verdict.ts";
import { formatUsd } from "../../../insights/format.ts";
import { METRICS, type Metric } from "../../../model/experiment.ts";
import { counted, formatCompact, formatCount, formatDuration, formatPercent } from "../../../shared/format.ts";
import type { Params } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { IntervalPlot } from "../../charts/interval.tsx";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { formatChange, formatShare } from "../../ui/format.ts";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { usePathName, useView } from "../../view/view.ts";
import { EvalComparisons } from "./evals.tsx";
import { Guardrails, NewGroups, Slices } from "./guardrails.tsx";
import { shownAs, VERDICTS, VerdictBadge } from "./verdicts.tsx";

const FORMATS: Record<Metric["unit"], (value: number) => string> = {
  share: formatPercent,
  usd: formatUsd,
  count: formatCompact,
  ms: formatDuration,
};

/** Wider intervals run off the plot's edge, so that the narrow ones can still be read. */
const PLOT_REACH = 0.5;

export function ExperimentPage(): ReactNode {
  const name = usePathName();
  const { service, environment } = useView().scope;
  return (
    <Page title={name} parent={{ label: "Experiments", to: "/experiments" }} filters={SCOPE_FILTERS} timeless>
      <ExperimentResults name={name} service={service} environment={environment} />
    </Page>
  );
}

export function ExperimentResults(asked: Params): ReactNode {
  return (
    <Loaded query={useApi<Listed<"experiments", Experiment>>("experiments", asked, SLOW_REFRESH_MS)} height={480}>
      {({ experiments }) =>
        experiments.length > 0 ? (
          experiments.map((one) => <Results key={JSON.stringify([one.service, one.environment])} experiment={one} />)
        ) : (
          <Empty icon={FlaskConical} title="No event carries this experiment">
            Put <code>{JSON.stringify({ experiments: { [String(asked.name)]: "on" } })}</code> on an event of each
            session with the change, and <code>"off"</code> on the others.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Results({ experiment }: { experiment: Experiment }): ReactNode {
  const { variants, verdicts, warnings, firstAt, lastAt, margin, evals } = experiment;
  return (
    <>
      <div className="row muted">
        <ScopeBadges of={experiment} />
        <span>
          From <Time at={firstAt} exact /> to <Time at={lastAt} exact />. A unit is a user, or else a session. “No
          worse” means within {formatShare(margin)}.
        </span>
      </div>
      {warnings.map(({ kind, message }) => (
        <p key={kind} className="callout warn">
          <TriangleAlert size={14} /> {message}
        </p>
      ))}
      <Stats>
        {variants.map(({ variant, units, sessions, share, expectedShare }) => (
          <Stat
            key={variant}
            label={variant}
            basis={`${counted(sessions, "session")}. ${formatPercent(share)} of units, ${formatShare(expectedShare)} expected`}
          >
            {formatCount(units)} <small>units</small>
          </Stat>
        ))}
      </Stats>
      {verdicts.map((verdict) => (
        <Variant key={verdict.variant} experiment={experiment} verdict={verdict} />
      ))}
      <EvalComparisons comparisons={evals} />
    </>
  );
}

function changeOf({ change, low, high }: Comparison): ReactNode {
  return (
    <>
      <b>{change === null ? "–" : formatChange(change)}</b>
      <p className="note">
        {high === null
          ? low > 0
            ? `${formatChange(low)} or more`
            : "No bound yet"
          : `${formatChange(low)} to ${formatChange(high)}`}
      </p>
    </>
  );
}

function Variant({ experiment, verdict }: { experiment: Experiment; verdict: Verdict }): ReactNode {
  const { control, comparisons } = experiment;
  const { variant, summary, trusted } = verdict;
  const { tone, icon: Icon } = VERDICTS[shownAs(verdict)];
  const unmeasured = describeUnmeasured(experiment, variant);
  // A green mark would claim what the verdict does not.
  const markOf = ({ metric, direction }: Comparison): Comparison["direction"] => {
    const isReworded = metric === "unknown_error_rate" && mayBeReworded(verdict.guardrails);
    return direction === "better" && (!trusted || isReworded || metric === "tool_calls") ? null : direction;
  };
  const inUnit = ({ metric }: Comparison, value: number): string => FORMATS[METRICS[metric].unit](value);
  const name = (one: Comparison): ReactNode => (
    <>
      <div className="row">
        <span className="title">{METRICS[one.metric].label}</span>
        {markOf(one) && one.direction && <VerdictBadge verdict={one.direction} />}
      </div>
      <p className="note">{describeCoverage(experiment, variant, one.metric)}</p>
    </>
  );
  const plot = (one: Comparison): ReactNode => (
    <IntervalPlot
      {...one}
      value={one.change}
      reach={PLOT_REACH}
      tone={markOf(one) && one.direction ? VERDICTS[one.direction].tone : "neutral"}
    />
  );
  return (
    <>
      <Card title={`${variant} against ${control}`} flush>
        <p className={`verdict ${tone}`}>
          <Icon size={18} /> {summary}
        </p>
        <Table
          rows={comparisons.filter((one) => one.variant === variant)}
          keyOf={({ metric }) => metric}
          columns={[
            { heading: "Metric", kind: "main", cell: name },
            { heading: "Control", kind: "number", optional: true, cell: (one) => inUnit(one, one.controlValue) },
            { heading: "Variant", kind: "number", optional: true, cell: (one) => inUnit(one, one.value) },
            { heading: "Change", kind: "number", cell: changeOf },
            { heading: `Interval, on a scale of ±${formatShare(PLOT_REACH)}`, optional: true, cell: plot },
          ]}
        />
        {unmeasured.length > 0 && (
          <div className="card-foot note">
            <div>
              {unmeasured.map((line) => (
                <p key={line}>{line}</p>
              ))}
            </div>
          </div>
        )}
      </Card>
      <Guardrails verdict={verdict} />
      <Slices verdict={verdict} scope={experiment} />
      <NewGroups verdict={verdict} />
    </>
  );
}
