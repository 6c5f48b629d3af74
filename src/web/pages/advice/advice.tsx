import { CircleCheck, CircleDashed, Lightbulb } from "lucide-react";
import type { ReactNode } from "react";
import type { Advice, Recommendation } from "../../../model/advice.ts";
import { counted, truncate } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Badge, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { useView } from "../../view/view.ts";
import { ContextRotCard, RarelyUsedTools, UnofferedTools } from "./context.tsx";
import { Habits, Switches } from "./habits.tsx";

export function AdvicePage(): ReactNode {
  const { scope, get } = useView();
  const answer = useApi<Advice>("advice", { ...scope, model: get("model") }, SLOW_REFRESH_MS);
  return (
    <Page title="Advice" filters={[...SCOPE_FILTERS, "model"]}>
      <Loaded query={answer} height={480}>
        {(advice) =>
          advice.toolCalls + advice.modelCalls === 0 ? (
            <NoCalls title="No calls in this range">
              Advice needs <code>tool_call</code> events with a <code>sessionId</code> and a <code>model</code>, and
              gains from <code>model_call</code> events. See <ViewLink to="/setup">how to send them</ViewLink>.
            </NoCalls>
          ) : (
            <>
              <Recommendations {...advice} />
              <NotChecked {...advice} />
              <RarelyUsedTools tools={advice.rarelyUsedTools} />
              <UnofferedTools tools={advice.unofferedTools} />
              <ContextRotCard {...advice.contextRot} />
              <Habits models={advice.models} />
              <Switches switches={advice.modelSwitches} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Recommendations({ recommendations, notChecked, toolCalls, modelCalls, sampledFrom }: Advice): ReactNode {
  const note = (
    <>
      From {counted(toolCalls, "tool call")} and {counted(modelCalls, "model call")}
      {sampledFrom && (
        <>
          , those since <Time at={sampledFrom} exact />
        </>
      )}
    </>
  );
  return (
    <Card title="What to change" note={note} flush>
      {recommendations.length === 0 && (
        <Empty
          icon={notChecked.length > 0 ? CircleDashed : CircleCheck}
          title={
            notChecked.length > 0 ? "Nothing stands out in what could be checked" : "Nothing stands out in this range"
          }
        >
          Advice is given only on what recurs across sessions.
        </Empty>
      )}
      <ul className="items">
        {recommendations.map(({ title, detail, model, change, saving, ...evidence }) => (
          <li key={`${model} ${title}`} className="recommendation">
            <Lightbulb size={16} className="accent" />
            <div>
              <p className="row">
                <span className="title">{title}</span>
                {model && !title.includes(model) && <Badge>{model}</Badge>}
              </p>
              <p className="muted">{detail}</p>
              <p>
                <b>Change:</b> {change}
              </p>
              <p>
                <b>Saves:</b> {saving}
              </p>
              <Evidence {...evidence} />
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Evidence({
  sessions,
  sessionIds,
  groupIds,
}: Pick<Recommendation, "sessions" | "sessionIds" | "groupIds">): ReactNode {
  return (
    <p className="row note">
      In {counted(sessions, "session")}
      {sessions > sessionIds.length ? ", such as" : ":"}
      {sessionIds.map((id) => (
        <ViewLink key={id} to={path`/sessions/${id}`}>
          {truncate(id, 24)}
        </ViewLink>
      ))}
      {groupIds.map((id) => (
        <ViewLink key={id} to={path`/groups/${id}`}>
          Error group {id.slice(0, 8)}
        </ViewLink>
      ))}
    </p>
  );
}

function NotChecked({ notChecked }: Advice): ReactNode {
  if (notChecked.length === 0) return null;
  return (
    <Card title="Not checked" note="This range holds too little to judge these by">
      <div className="stack tight">
        {notChecked.map(({ check, needs }) => (
          <p key={check}>
            <b>{check}:</b> <span className="muted">send {needs}.</span>
          </p>
        ))}
      </div>
    </Card>
  );
}
