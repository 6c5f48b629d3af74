import type { ReactNode } from "react";
import { counted, formatDuration } from "../../../shared/format.ts";
import type { StoredCall } from "../../../store/calls.ts";
import { path } from "../../api/client.ts";
import { Badge, Time } from "../../ui/badges.tsx";
import { Facts } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";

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

/** `from` is the page that shows it, which needs no link to itself. */
export function CallDetails({ call, from }: { call: StoredCall; from: "group" | "session" }): ReactNode {
  const { error, sessionId, tool } = call;
  const values = call.arguments ?? call.argumentShape;
  const hasLabels = Object.keys({ ...call.labels, ...call.experiments }).length > 0;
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
          "Error group": error && <ViewLink to={path`/groups/${error.groupId}`}>{error.title}</ViewLink>,
          Tool: <ViewLink to={path`/tools/${tool}`}>{tool}</ViewLink>,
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
          Time: <Time at={call.time} exact />,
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
