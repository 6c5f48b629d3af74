import { CircleCheck, Lightbulb } from "lucide-react";
import type { ReactNode } from "react";
import type { Advice } from "../../../model/advice.ts";
import { counted } from "../../../shared/format.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { Badge, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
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
            <NoCalls />
          ) : (
            <>
              <Recommendations {...advice} />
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

function Recommendations({ recommendations, toolCalls, modelCalls, sampledFrom }: Advice): ReactNode {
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
      {recommendations.length === 0 && <Empty icon={CircleCheck} title="Nothing stands out in this range" />}
      <ul className="items">
        {recommendations.map(({ title, detail, model }) => (
          <li key={`${model} ${title}`} className="recommendation">
            <Lightbulb size={16} className="accent" />
            <div>
              <p className="row">
                <span className="title">{title}</span>
                {model && !title.includes(model) && <Badge>{model}</Badge>}
              </p>
              <p className="muted">{detail}</p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
