import { FlaskConical, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { EvalComparison, EvalScore } from "../../../insights/evals/schema.ts";
import type { Experiment } from "../../../insights/experiments/schema.ts";
import { counted } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import { path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Badge, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";
import { EvalComparisons, EvalScores, NoEvals } from "./evals.tsx";
import { KeepRate, SatisfactionCard } from "./outcomes.tsx";
import { shownAs, VerdictBadge } from "./verdicts.tsx";

export function ExperimentsPage(): ReactNode {
  const { service, environment } = useView().scope;
  // No range: an interval holds only if it covers its experiment from the start.
  const scope = { service, environment };
  const allTime = { from: "2000-01-01" };
  const listed = useApi<Listed<"experiments", Experiment>>("experiments", { ...scope, ...usePage() }, SLOW_REFRESH_MS);
  const evals = useApi<{ comparisons: EvalComparison[]; scores: EvalScore[] }>(
    "evals",
    { service, ...allTime },
    SLOW_REFRESH_MS,
  );
  return (
    <Page title="Experiments" filters={SCOPE_FILTERS} timeless>
      <Card
        title="Online experiments"
        note="Each is judged from its start. The verdicts hold however often you look."
        flush
      >
        <Loaded query={listed}>
          {({ experiments, nextOffset }) => (
            <>
              <ul className="items">
                {experiments.map((one) => (
                  <ExperimentItem key={JSON.stringify([one.service, one.environment, one.name])} experiment={one} />
                ))}
              </ul>
              {experiments.length === 0 && (
                <Empty icon={FlaskConical} title="No experiment has been seen">
                  Put the variant on each event: <code>{'"experiments": {"short-prompt": "on"}'}</code>, and{" "}
                  <code>"off"</code> or <code>"control"</code> on the sessions without the change.
                </Empty>
              )}
              <Pager nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
      <Loaded query={evals} height={0}>
        {({ comparisons, scores }) => (scores.length > 0 ? <EvalComparisons comparisons={comparisons} /> : <NoEvals />)}
      </Loaded>
      <KeepRate scope={scope} />
      <div className="columns">
        <SatisfactionCard scope={{ ...scope, ...allTime }} />
        <EvalScores scores={evals.data?.scores ?? []} />
      </div>
    </Page>
  );
}

function ExperimentItem({ experiment }: { experiment: Experiment }): ReactNode {
  const { name, verdicts, variants, warnings, firstAt } = experiment;
  return (
    <li className="stack tight">
      <div className="row spread">
        <div className="row">
          <ViewLink to={path`/experiments/${name}`} className="title">
            {name}
          </ViewLink>
          <ScopeBadges of={experiment} />
          {warnings.map(({ kind }) => (
            <Badge key={kind} tone="warn" icon={TriangleAlert}>
              {inWords(kind)}
            </Badge>
          ))}
        </div>
        <span className="note">
          {counted(
            sumOf(variants, ({ sessions }) => sessions),
            "session",
          )}
          , began <Time at={firstAt} />
        </span>
      </div>
      {verdicts.length === 0 &&
        warnings.map(({ kind, message }) => (
          <p key={kind} className="muted">
            {message}
          </p>
        ))}
      {verdicts.map((one) => (
        <p key={one.variant} className="muted">
          <VerdictBadge verdict={shownAs(one)} /> <b>{one.variant}</b>: {one.summary.replace(/^[\w ]+: /, "")}
        </p>
      ))}
    </li>
  );
}
