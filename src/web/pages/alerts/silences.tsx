import type { ReactNode } from "react";
import type { Silence } from "../../../model/silence.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi, useChange } from "../../api/use-api.ts";
import { AdminOnly } from "../../ui/admin-only.tsx";
import { Badge, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { ChangeProblem, Loaded } from "../../ui/states.tsx";
import { knownAuthor } from "./author.ts";

function Target({ matchers, incidentId }: Pick<Silence, "matchers" | "incidentId">): ReactNode {
  return (
    <div className="row">
      {incidentId && (
        <ViewLink to={path`/alerts/${incidentId}`} className="title">
          One incident
        </ViewLink>
      )}
      {Object.entries(matchers).map(([field, pattern]) => (
        <Badge key={field}>
          {field}: {pattern}
        </Badge>
      ))}
    </div>
  );
}

export function Silences(): ReactNode {
  const listed = useApi<Listed<"silences", Silence>>("silences");
  const change = useChange();
  return (
    <Loaded query={listed} height={0}>
      {({ silences }) =>
        silences.length > 0 && (
          <Card title="Silences" note="The alerts that they cover still open, and tell nobody" flush>
            <ul className="items">
              {silences.map(({ id, matchers, incidentId, author, reason, endsAt }) => (
                <li key={id} className="row spread">
                  <div className="stack tight">
                    <Target matchers={matchers} incidentId={incidentId} />
                    <p className="note">
                      {author}: {reason}. Until <Time at={endsAt} exact />.
                    </p>
                  </div>
                  <AdminOnly>
                    <button
                      type="button"
                      className="button"
                      disabled={change.isPending}
                      onClick={() =>
                        change.mutate({
                          route: path`silences/${id}`,
                          method: "DELETE",
                          params: { author: knownAuthor() },
                        })
                      }
                    >
                      End silence
                    </button>
                  </AdminOnly>
                </li>
              ))}
            </ul>
            <ChangeProblem change={change} />
          </Card>
        )
      }
    </Loaded>
  );
}
