import {
  Ban,
  Bot,
  CircleCheck,
  CircleDashed,
  CircleDot,
  FilePlus2,
  GitMerge,
  Hourglass,
  RefreshCw,
  RotateCcw,
  ShieldCheck,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import type { RepairState } from "../../../model/repair.ts";
import type { RepairDetail, RepairView } from "../../../repair/view.ts";
import { SECOND_MS } from "../../../shared/time.ts";
import type { Group } from "../../../store/groups.ts";
import { path } from "../../api/client.ts";
import { useChange, useOptional } from "../../api/use-api.ts";
import { AdminOnly } from "../../ui/admin-only.tsx";
import { Badge } from "../../ui/badges.tsx";
import { Card, Facts } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { OutsideLink } from "../../ui/links.tsx";
import { ChangeProblem, Loaded } from "../../ui/states.tsx";
import { type Step, Steps } from "../../ui/steps.tsx";
import { useStatus } from "../../view/view.ts";

/** The evaluator acts on a request a moment after it is made, and someone is watching. */
export const REPAIR_REFRESH_MS = 3 * SECOND_MS;

const STATES = {
  open: { tone: "warn", icon: CircleDot, ahead: ["Closed as fixed", "Verified by traffic"] },
  verifying: { tone: "accent", icon: Hourglass, ahead: ["Verified by traffic"] },
  verified: { tone: "good", icon: ShieldCheck, ahead: [] },
  declined: { tone: "neutral", icon: Ban, ahead: [] },
} as const;

const UNDELIVERED: Record<string, string> = { filed: "the issue", launch: "the task" };

const EVENT_STYLES: Record<string, Pick<Step, "icon" | "tone">> = {
  filed: { icon: FilePlus2 },
  issue_hidden: { icon: CircleDashed, tone: "warn" },
  agent_started: { icon: Bot },
  agent_ended: { icon: Bot },
  closed: { icon: GitMerge, tone: "accent" },
  declined: { icon: Ban },
  verified: { icon: ShieldCheck, tone: "good" },
  recurred: { icon: RotateCcw, tone: "warn" },
  restored: { icon: RotateCcw, tone: "warn" },
  merged: { icon: GitMerge },
  reopened: { icon: RotateCcw, tone: "bad" },
};

export function RepairBadge({ state }: { state: RepairState }): ReactNode {
  return (
    <Badge tone={STATES[state].tone} icon={STATES[state].icon}>
      {inWords(state)}
    </Badge>
  );
}

export function RepairCard({ repair }: { repair: RepairView & Partial<RepairDetail> }): ReactNode {
  const { state, history, issue, agent, verification, undelivered } = repair;
  const { mode } = useStatus();
  const steps: Step[] = [
    ...history.map(({ at, event, text, url }) => ({
      icon: CircleDot,
      ...EVENT_STYLES[event],
      time: at,
      text: <OutsideLink href={url}>{text}</OutsideLink>,
    })),
    ...STATES[state].ahead.map((text) => ({ icon: CircleDashed, text })),
  ];
  return (
    <Card title="Repair" actions={<RepairBadge state={state} />}>
      <div className="stack">
        <Steps steps={steps} />
        {state === "verifying" && verification && <p className="callout accent">{verification.summary}</p>}
        {(issue || agent) && (
          <Facts
            of={{
              Issue: issue && <OutsideLink href={issue.url}>{issue.key}</OutsideLink>,
              Agent: agent && (
                <OutsideLink href={agent.url}>{`${inWords(agent.provider)}: ${inWords(agent.state)}`}</OutsideLink>
              ),
              Fix: agent?.pullRequestUrl && <OutsideLink href={agent.pullRequestUrl}>Pull request</OutsideLink>,
            }}
          />
        )}
        {undelivered && (
          <p className="callout problem" role="alert">
            {inWords(undelivered.destination)} did not take {UNDELIVERED[undelivered.reason] ?? "a comment"}:{" "}
            {undelivered.error} {undelivered.mend}
          </p>
        )}
        {mode !== "replay" && <RepairButtons repair={repair} />}
      </div>
    </Card>
  );
}

function RepairButtons({ repair }: { repair: RepairView & Partial<RepairDetail> }): ReactNode {
  const { id, state, issue, undelivered, canBeFiled, isMerged } = repair;
  const change = useChange();
  const canClose = state === "open" && !issue;
  const actions = [
    undelivered && { label: "Retry delivery", icon: RefreshCw, action: "retry", body: {} },
    canBeFiled && { label: "File it now", icon: FilePlus2, action: "file", body: {} },
    canClose && { label: "Mark as fixed", icon: CircleCheck, action: "close", body: { as: "fixed" } },
    canClose && { label: "Decline", icon: Ban, action: "close", body: { as: "declined" } },
    state !== "open" && !isMerged && { label: "Reopen", icon: RotateCcw, action: "reopen", body: {} },
  ].filter((one) => !!one);
  if (actions.length === 0) return null;
  return (
    <AdminOnly>
      <div className="row">
        {actions.map(({ label, icon: Icon, action, body }) => (
          <button
            key={label}
            type="button"
            className="button"
            disabled={change.isPending}
            onClick={() => change.mutate({ route: path`repairs/${id}/${action}`, body })}
          >
            <Icon size={14} /> {label}
          </button>
        ))}
      </div>
      <ChangeProblem change={change} />
    </AdminOnly>
  );
}

export function OpenRepairButton({ of }: { of: { groupId: string } | { alertId: string } }): ReactNode {
  const change = useChange();
  // No job runs in a replay, so nothing would act on the request.
  if (useStatus().mode === "replay") return null;
  return (
    <AdminOnly>
      <div className="stack tight">
        <div>
          <button
            type="button"
            className="button"
            disabled={change.isPending || change.isSuccess}
            onClick={() => change.mutate({ route: "repairs", body: of })}
          >
            <Wrench size={14} /> Open a repair
          </button>
        </div>
        <ChangeProblem change={change} />
      </div>
    </AdminOnly>
  );
}

export function GroupRepair({ group }: { group: Group }): ReactNode {
  const repair = useOptional<RepairView>(path`repairs/${group.id}`, REPAIR_REFRESH_MS);
  const none = (
    <Card title="Repair">
      <div className="stack tight">
        <p className="muted">None has been opened for this group.</p>
        <OpenRepairButton of={{ groupId: group.id }} />
      </div>
    </Card>
  );
  return (
    <Loaded query={repair} height={120}>
      {(found) => (found ? <RepairCard repair={found} /> : none)}
    </Loaded>
  );
}
