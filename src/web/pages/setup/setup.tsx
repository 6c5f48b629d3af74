import { ArrowRight, CircleCheck, Radio } from "lucide-react";
import { type ReactNode, useState } from "react";
import { token } from "../../api/client.ts";
import { Page } from "../../shell/page.tsx";
import { Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { Code, Segments } from "../../ui/controls.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { useStatus, useView } from "../../view/view.ts";
import { INSTALL_CLI, recipesFor } from "./recipes.ts";

export function SetupPage(): ReactNode {
  const { get, set } = useView();
  const needsToken = token.get() !== null;
  const recipes = recipesFor(location.origin, needsToken, useStatus().version);
  const recipe = recipes.find(({ name }) => name === get("with")) ?? recipes[0];
  return (
    <Page title="Setup">
      <div className="stack narrow">
        <div className="hero">
          <div className="stack tight">
            <h2>Send tool calls to toolnines</h2>
            <p className="muted">
              It classes each failure, learns what is usual for every tool and model, and tells you when that changes.
            </p>
          </div>
        </div>
        <Arrival />
        <Card
          title="Send an event"
          actions={
            <Segments
              label="How"
              value={recipe?.name ?? ""}
              options={recipes.map(({ name }) => [name, name])}
              onChange={(name) => set({ with: name })}
            />
          }
        >
          {recipe && (
            <div className="prose">
              {recipe.install && (
                <>
                  <p className="muted">{recipe.install.words}</p>
                  <Code>{recipe.install.code}</Code>
                </>
              )}
              <p className="muted">{recipe.words}</p>
              <Code>{recipe.code}</Code>
              {needsToken && (
                <p className="note">
                  Set <code>TOOLNINES_TOKEN</code> to an ingest token first.
                </p>
              )}
            </div>
          )}
        </Card>
        {recipe?.install !== INSTALL_CLI && (
          <Card title="The command line" note={INSTALL_CLI.words}>
            <Code>{INSTALL_CLI.code}</Code>
          </Card>
        )}
        <Card title="Get alerts and repairs" note="Set these, and start the service again">
          <Code>
            {[
              "export TOOLNINES_SLACK_TOKEN=xoxb-…",
              "export TOOLNINES_SLACK_CHANNEL='#agent-alerts'",
              "export TOOLNINES_GITHUB_TOKEN=github_pat_…",
              "export TOOLNINES_GITHUB_REPO=owner/harness",
            ].join("\n")}
          </Code>
        </Card>
        <p className="muted">
          To look around first, <code>toolnines demo</code> runs a simulated fleet in a data folder of its own. The API
          is described in{" "}
          <a href="/api/v1/openapi.json" className="link">
            openapi.json
          </a>
          .
        </p>
      </div>
    </Page>
  );
}

function Arrival(): ReactNode {
  const { span } = useStatus();
  const [wasEmpty] = useState(span === null);
  return (
    <p className={span ? "arrival good" : "arrival accent"} role="status">
      {span ? (
        <>
          <CircleCheck size={16} />
          <b>
            {wasEmpty ? (
              "Your first event has arrived."
            ) : (
              <>
                Latest event: <Time at={span.to} />.
              </>
            )}
          </b>
          <ViewLink to="/" className="button primary">
            Open the overview <ArrowRight size={14} />
          </ViewLink>
        </>
      ) : (
        <>
          <Radio size={16} className="pulse" /> <b>Waiting for the first event…</b>
        </>
      )}
    </p>
  );
}
