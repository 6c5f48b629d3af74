import type { ReactNode } from "react";
import type { Matchers } from "../../../model/matchers.ts";
import type { Silence } from "../../../model/silence.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi, useChange } from "../../api/use-api.ts";
import { Badge, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ChangeProblem, Loaded } from "../../ui/states.tsx";

export function MatcherBadges({ matchers }: { matchers: Matchers }): ReactNode {
  return (
    <div className="row">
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
          <Card title="Silences" note="Alerts that match still open, and tell nobody" flush>
            <ul className="items">
              {silences.map(({ id, matchers, author, reason, endsAt }) => (
                <li key={id} className="row spread">
                  <div className="stack tight">
                    <MatcherBadges matchers={matchers} />
                    <p className="note">
                      {author}: {reason}. Until <Time at={endsAt} exact />.
                    </p>
                  </div>
                  <button
                    type="button"
                    className="button"
                    disabled={change.isPending}
                    onClick={() => change.mutate({ route: path`silences/${id}`, method: "DELETE" })}
                  >
                    End silence
                  </button>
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
