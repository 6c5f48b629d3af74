import { Merge, Search, Split } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import type { GroupWording } from "../../../groups/merge-requests.ts";
import { counted } from "../../../shared/format.ts";
import type { Group } from "../../../store/groups.ts";
import { path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi, useChange } from "../../api/use-api.ts";
import { AdminOnly } from "../../ui/admin-only.tsx";
import { Card } from "../../ui/card.tsx";
import { Dialog } from "../../ui/controls.tsx";
import { ChangeProblem, Loaded } from "../../ui/states.tsx";
import { useStatus, useView } from "../../view/view.ts";

const SHOWN = 8;

export function WordingsCard({ group }: { group: Group }): ReactNode {
  const listed = useApi<Listed<"wordings", GroupWording>>(
    path`groups/${group.id}/wordings`,
    { limit: SHOWN },
    SLOW_REFRESH_MS,
  );
  const [dialog, setDialog] = useState<"merge" | "split">();
  const change = useChange();
  const close = (): void => setDialog(undefined);
  const split = (body: object) => () =>
    change.mutate({ route: path`groups/${group.id}/split`, body }, { onSettled: close });
  const { wordings = [], nextOffset = null } = listed.data ?? {};
  const hasSeveral = wordings.length > 1;
  if (!useStatus().isAdmin && !hasSeveral) return null;
  return (
    <Card title="Grouping" note={hasSeveral ? "These wordings count as one error" : "Is another group the same error?"}>
      <div className="stack tight">
        {hasSeveral &&
          wordings.map(({ fingerprint, title, count, isFirst }) => (
            <div key={fingerprint}>
              <p className="clamp">{title}</p>
              <div className="row spread">
                <span className="note">{counted(count, "call")}</span>
                {!isFirst && (
                  <AdminOnly>
                    <button
                      type="button"
                      className="button quiet"
                      aria-label={`Split off ${title}`}
                      disabled={change.isPending}
                      onClick={split({ fingerprints: [fingerprint] })}
                    >
                      <Split size={14} /> Split off
                    </button>
                  </AdminOnly>
                )}
              </div>
            </div>
          ))}
        {nextOffset !== null && <p className="note">These are the {SHOWN} most frequent.</p>}
        <AdminOnly>
          <div className="row">
            <button type="button" className="button" onClick={() => setDialog("merge")}>
              <Merge size={14} /> Merge with…
            </button>
            {hasSeveral && (
              <button type="button" className="button" onClick={() => setDialog("split")}>
                <Split size={14} /> Split all…
              </button>
            )}
          </div>
        </AdminOnly>
        <ChangeProblem change={change} />
      </div>
      {dialog === "merge" && <MergeDialog group={group} onClose={close} />}
      {dialog === "split" && (
        <Dialog title="Give every wording its own group?" onClose={close}>
          <div className="stack">
            <p>Each can then get an alert and an issue of its own, and none is merged again unless you ask.</p>
            <div>
              <button type="button" className="button" disabled={change.isPending} onClick={split({ all: true })}>
                <Split size={14} /> Split all
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </Card>
  );
}

function MergeDialog({ group, onClose }: { group: Group; onClose(): void }): ReactNode {
  const { id, service, environment, tool } = group;
  const [search, setSearch] = useState("");
  const [chosenIds, setChosenIds] = useState<string[]>([]);
  const asked = { service, environment, tool, search, from: new Date(0).toISOString(), limit: SHOWN + 1 };
  const listed = useApi<Listed<"groups", Group>>("groups", asked, SLOW_REFRESH_MS);
  const [change, navigate, { href }] = [useChange(), useNavigate(), useView()];
  const toggle = (other: string) => () =>
    setChosenIds(chosenIds.includes(other) ? chosenIds.filter((one) => one !== other) : [...chosenIds, other]);
  function onSuccess(answer: unknown): void {
    onClose();
    void navigate(href(path`/groups/${(answer as { groupId: string }).groupId}`), { replace: true });
  }
  return (
    <Dialog title={`Merge with other errors of ${tool}`} onClose={onClose}>
      <div className="stack">
        <label className="search">
          <Search size={14} />
          <input
            type="search"
            aria-label="Search errors"
            placeholder="Search errors"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
        </label>
        <Loaded query={listed} height={120}>
          {({ groups }) => {
            const others = groups.filter((other) => other.id !== id && !other.overflow);
            if (others.length === 0) return <p className="muted">This tool has no other such group.</p>;
            return others.map((other) => (
              <label key={other.id}>
                <input type="checkbox" checked={chosenIds.includes(other.id)} onChange={toggle(other.id)} />{" "}
                {other.title} <span className="note">{counted(other.count, "call")}</span>
              </label>
            ));
          }}
        </Loaded>
        <div>
          <button
            type="button"
            className="button"
            disabled={chosenIds.length === 0 || change.isPending}
            onClick={() =>
              change.mutate({ route: path`groups/${id}/merge`, body: { groupIds: chosenIds } }, { onSuccess })
            }
          >
            <Merge size={14} /> Merge {chosenIds.length > 0 && counted(chosenIds.length + 1, "group")}
          </button>
        </div>
        <ChangeProblem change={change} />
      </div>
    </Dialog>
  );
}
