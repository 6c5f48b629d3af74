import type { ReactNode } from "react";
import { counted, formatDuration } from "../../../shared/format.ts";
import { HOUR_MS } from "../../../shared/time.ts";
import type { StoredCall } from "../../../store/calls.ts";
import { path } from "../../api/client.ts";
import { Badge, Time } from "../../ui/badges.tsx";
import { Facts } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { rangeParams, useView } from "../../view/view.ts";

const AROUND_MS = 12 * HOUR_MS;

const RULES: Record<string, string> = {
  "": "No rule explains it",
  "(harness)": "The harness",
  "(decision)": "A decision on its group",
};

function Labels({ of }: { of: Pick<StoredCall, "labels" | "experiments"> }): ReactNode {
  return (
    <div className="row">
      {[...Object.entries(of.experiments), ...Object.entries(of.labels)].map(([name, value]) => (
        <Badge key={`${name} ${value}`}>
          {name}: {value}
        </Badge>
      ))}
    </div>
  );
}

function Block({ title, children }: { title: string; children: string }): ReactNode {
  return (
    <div className="stack tight">
      <h3 className="note">{title}</h3>
      <pre>{children}</pre>
    </div>
  );
}

interface CallDetailsProps {
  call: StoredCall;
  /** The page that shows it, which needs no link to itself. */
  from: "group" | "session";
  isOfSubagent?: boolean;
}

export function CallDetails({ call, from, isOfSubagent }: CallDetailsProps): ReactNode {
  const { error, sessionId, tool } = call;
  const values = call.arguments ?? call.argumentShape;
  const hasLabels = Object.keys({ ...call.labels, ...call.experiments }).length > 0;
  // The call may be far outside the default range.
  const at = Date.parse(call.time);
  const { service, environment } = call;
  const around = {
    service,
    environment,
    ...rangeParams({
      from: Math.max(0, at - AROUND_MS),
      to: Math.min(at + AROUND_MS, Math.max(useView().now, at + 1)),
    }),
  };
  const links =
    from === "group"
      ? {
          Session: (
            <ViewLink to={path`/sessions/${sessionId}`} params={{ call: call.id }}>
              {sessionId}
            </ViewLink>
          ),
        }
      : {
          "Error group": error && (
            <ViewLink to={path`/groups/${error.groupId}`} params={around}>
              {error.title}
            </ViewLink>
          ),
          Tool: (
            <ViewLink to={path`/tools/${tool}`} params={around}>
              {tool}
            </ViewLink>
          ),
        };
  return (
    <div className="stack">
      {error?.message && (
        <Block title={call.hidden ? "Hidden failure: returned as a success" : "Error"}>{error.message}</Block>
      )}
      {error?.stack && <Block title="Stack">{error.stack}</Block>}
      {values !== null && (
        <Block title={call.arguments === null ? "Shape of the arguments" : "Arguments, redacted"}>
          {JSON.stringify(values, null, 2)}
        </Block>
      )}
      <Facts
        of={{
          ...links,
          Subagent: isOfSubagent && <ViewLink to={path`/sessions/${sessionId}`}>{sessionId}</ViewLink>,
          Time: <Time at={call.startedAt} exact />,
          Model: call.model,
          Harness: call.harnessVersion,
          Duration: call.durationMs !== null && formatDuration(call.durationMs),
          Result: call.resultSize !== null && counted(call.resultSize, "character"),
          "Error type": [error?.type, error?.code].filter(Boolean).join(", "),
          "Classed by": error && (RULES[error.rule] ?? `The rule ${error.rule}`),
          Labels: hasLabels && <Labels of={call} />,
        }}
      />
    </div>
  );
}
