import { Bell, BellOff, UserCheck, UserX } from "lucide-react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import type { AlertView } from "../../../alerts/view.ts";
import { DAY_MS, HOUR_MS, iso } from "../../../shared/time.ts";
import { path } from "../../api/client.ts";
import { useChange } from "../../api/use-api.ts";
import { AdminOnly } from "../../ui/admin-only.tsx";
import { Dialog, Segments } from "../../ui/controls.tsx";
import { ChangeProblem } from "../../ui/states.tsx";
import { useView } from "../../view/view.ts";
import { knownAuthor, rememberAuthor } from "./author.ts";

const DURATIONS = [
  [`${HOUR_MS}`, "1 hour"],
  [`${4 * HOUR_MS}`, "4 hours"],
  [`${DAY_MS}`, "1 day"],
  [`${7 * DAY_MS}`, "1 week"],
] as const;

export function AlertActions({ alert }: { alert: AlertView }): ReactNode {
  const [asking, setAsking] = useState<"acknowledge" | "silence">();
  const undo = useChange();
  const { id, acknowledgement, silence } = alert;
  const remove = (route: string) => () => undo.mutate({ route, method: "DELETE", params: { author: knownAuthor() } });
  const close = (): void => setAsking(undefined);
  if (alert.resolvedAt) return null;
  return (
    <AdminOnly>
      <div className="stack tight">
        <div className="row">
          <button
            type="button"
            className={acknowledgement ? "button" : "button primary"}
            onClick={() => setAsking("acknowledge")}
          >
            <UserCheck size={14} /> {acknowledgement ? "Acknowledge too" : "Acknowledge"}
          </button>
          {acknowledgement && (
            <button type="button" className="button" onClick={remove(path`alerts/${id}/acknowledgement`)}>
              <UserX size={14} /> Hand back
            </button>
          )}
          {silence ? (
            <button type="button" className="button" onClick={remove(path`silences/${silence.id}`)}>
              <Bell size={14} /> End silence
            </button>
          ) : (
            <button type="button" className="button" onClick={() => setAsking("silence")}>
              <BellOff size={14} /> Silence
            </button>
          )}
        </div>
        <ChangeProblem change={undo} />
        {asking === "acknowledge" && (
          <SignedForm
            verb="Acknowledge"
            route={path`alerts/${id}/acknowledgement`}
            bodyOf={(form) => ({ note: form.get("note") })}
            onClose={close}
          >
            <p className="muted">Reminders stop, and others see that you are on it.</p>
            <label>
              Note (optional) <input name="note" maxLength={1000} />
            </label>
          </SignedForm>
        )}
        {asking === "silence" && <SilenceForm alert={alert} onClose={close} />}
      </div>
    </AdminOnly>
  );
}

function SilenceForm({ alert, onClose }: { alert: AlertView; onClose(): void }): ReactNode {
  const { now } = useView();
  const [durationMs, setDurationMs] = useState<string>(DURATIONS[0][0]);
  const bodyOf = (form: FormData) => ({
    alertId: alert.id,
    reason: form.get("reason"),
    endsAt: iso(now + Number(durationMs)),
  });
  return (
    <SignedForm verb="Silence" route="silences" bodyOf={bodyOf} onClose={onClose}>
      <p className="muted">
        Nobody is told of any of its alerts, or of the same fault again. A new cause still notifies.
      </p>
      <div>
        <Segments label="For how long" value={durationMs} options={DURATIONS} onChange={setDurationMs} />
      </div>
      <label>
        Reason <input name="reason" maxLength={1000} required />
      </label>
    </SignedForm>
  );
}

interface SignedFormProps {
  verb: string;
  route: string;
  bodyOf(form: FormData): object;
  onClose(): void;
  children: ReactNode;
}

function SignedForm({ verb, route, bodyOf, onClose, children }: SignedFormProps): ReactNode {
  const change = useChange();
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const author = String(form.get("author"));
    rememberAuthor(author);
    change.mutate({ route, body: { ...bodyOf(form), author } }, { onSuccess: onClose });
  }
  return (
    <Dialog title={`${verb} this incident`} onClose={onClose}>
      <form className="form" onSubmit={submit}>
        {children}
        <label>
          Your name <input name="author" defaultValue={knownAuthor()} maxLength={256} required />
        </label>
        <ChangeProblem change={change} />
        <button type="submit" className="button primary" disabled={change.isPending}>
          {verb}
        </button>
      </form>
    </Dialog>
  );
}
