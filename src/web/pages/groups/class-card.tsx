import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { UNKNOWN } from "../../../events/error-classes.ts";
import type { ErrorClassInfo, GroupDetail } from "../../../groups/group-detail.ts";
import { path } from "../../api/client.ts";
import { useApi, useChange } from "../../api/use-api.ts";
import { classColor } from "../../charts/colors.ts";
import { AdminOnly } from "../../ui/admin-only.tsx";
import { Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ChangeProblem, Loaded } from "../../ui/states.tsx";
import { useStatus } from "../../view/view.ts";

export function ClassCard({ group, decision }: Pick<GroupDetail, "group" | "decision">): ReactNode {
  const listed = useApi<{ classes: ErrorClassInfo[] }>("classes");
  const change = useChange();
  const route = path`groups/${group.id}/class`;
  const isUnknown = group.errorClass === UNKNOWN;
  const question = isUnknown ? "Is this expected?" : "Change its class";
  const { isAdmin } = useStatus();
  if (!isAdmin && !decision) return null;
  return (
    <Card title={isAdmin ? question : "Its class"} note="Holds from now on, and corrects the history">
      <div className="stack tight">
        {decision && (
          <div className="row spread" role="status">
            <p>
              Set to <b>{decision.errorClass}</b> <Time at={decision.decidedAt} />. {decision.note}
            </p>
            <AdminOnly>
              <button
                type="button"
                className="button"
                disabled={change.isPending}
                onClick={() => change.mutate({ route, method: "DELETE" })}
              >
                <Undo2 size={14} /> Undo
              </button>
            </AdminOnly>
          </div>
        )}
        <AdminOnly>
          <Loaded query={listed} height={70}>
            {({ classes }) => (
              <div className="stack tight choices">
                {classes
                  .filter(({ name }) => name !== group.errorClass)
                  .map(({ name, description, expected }) => (
                    <button
                      key={name}
                      type="button"
                      className="button"
                      title={description}
                      disabled={change.isPending}
                      onClick={() => change.mutate({ route, method: "PUT", body: { errorClass: name } })}
                    >
                      <i className="swatch" style={{ background: classColor(name) }} />{" "}
                      <span className="muted">{expected ? "Expected:" : "A bug:"}</span> {name}
                    </button>
                  ))}
              </div>
            )}
          </Loaded>
        </AdminOnly>
        <ChangeProblem change={change} />
      </div>
    </Card>
  );
}
