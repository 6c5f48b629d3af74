import { formatTime } from "../shared/format.ts";
import { iso } from "../shared/time.ts";
import type { Alert } from "./alert.ts";
import { severityRank } from "./alert.ts";
import type { Absence, AgentRun, FixAssessment, Issue, Repair, RepairRequest } from "./repair.ts";
import { type Episode, isUnknownGroup, NO_HARM } from "./repair.ts";

const HISTORY_KEPT = 100;
const ALERTS_KEPT = 50;
export const OPENED_ON_REQUEST = "A repair was opened on request.";

export function withHistoryEntry(
  repair: Repair,
  event: string,
  text: string,
  now: number,
  url: string | null = null,
): Repair {
  const history = [...repair.history, { at: iso(now), event, text, url }].slice(-HISTORY_KEPT);
  return { ...repair, history, newsCount: repair.newsCount + 1 };
}

export function newRepair({ problem, since }: Episode, origin: Repair["origin"], text: string, now: number): Repair {
  const repair: Repair = {
    ...problem,
    state: "open",
    origin,
    isRequested: false,
    severity: null,
    createdAt: now,
    since,
    until: null,
    firstSince: null,
    alertIds: [],
    incidentIds: [],
    harm: NO_HARM,
    schemaChanges: [],
    filing: null,
    rewrittenAt: now,
    seenIssue: null,
    round: 0,
    agentOrder: null,
    verification: null,
    exposure: null,
    disprovedVersions: [],
    otherGroupIds: [],
    setAside: null,
    history: [],
    newsCount: 0,
  };
  return withHistoryEntry(repair, "opened", text, now);
}

/** The same fault on two models is one repair, of every model. */
function widened(repair: Repair, alert: Alert): Repair {
  const tool = repair.tool === alert.tool ? repair.tool : null;
  const model = repair.model === alert.model ? repair.model : null;
  if (tool === repair.tool && model === repair.model) return repair;
  const title = tool === alert.tool && model === alert.model ? alert.title : `${repair.title}, and elsewhere`;
  return { ...repair, tool, model, title };
}

function newEpisode(repair: Repair, since: number): Pick<Repair, "since" | "until" | "firstSince"> {
  return { since, until: null, firstSince: repair.firstSince ?? repair.since };
}

function linked(repair: Repair, alert: Alert, now: number): Repair {
  const next = { ...repair, alertIds: [...repair.alertIds, alert.id].slice(-ALERTS_KEPT) };
  if (repair.incidentIds.includes(alert.incidentId)) return next;
  next.incidentIds = [...repair.incidentIds, alert.incidentId].slice(-ALERTS_KEPT);
  if (repair.state !== "open" || Date.parse(alert.firedAt) <= repair.createdAt) return next;
  const episode = repair.kind === alert.kind ? newEpisode(repair, Date.parse(alert.since)) : {};
  return withHistoryEntry(
    { ...next, ...episode },
    "recurred",
    `It alerted again at ${formatTime(alert.firedAt)}.`,
    now,
  );
}

/** Only traffic reopens a closed repair, so an alert on one is linked and no more: old clients alert too. */
export function afterAlert(repair: Repair, alert: Alert, now: number): Repair {
  const next = repair.alertIds.includes(alert.id) ? repair : linked(repair, alert, now);
  if (next.state !== "open") return next;
  const severity =
    next.severity && severityRank(next.severity) > severityRank(alert.severity) ? next.severity : alert.severity;
  if (next.kind !== alert.kind) return { ...next, severity };
  const endedAt = Date.parse(alert.resolvedAt ?? "");
  const endsEpisode = next.alertIds.at(-1) === alert.id && endedAt > next.since;
  return { ...widened(next, alert), severity, until: endsEpisode ? endedAt : next.until };
}

function closed(repair: Repair, closedAt: number, text: string, now: number): Repair {
  const summary = "Waiting for traffic.";
  const verification = { closedAt: iso(closedAt), verifiedAt: null, calls: 0, failures: 0, expected: 0, summary };
  return withHistoryEntry({ ...repair, state: "verifying", verification, setAside: null }, "closed", text, now);
}

export function declined(repair: Repair, event: string, text: string, now: number): Repair {
  return withHistoryEntry({ ...repair, state: "declined", verification: null, setAside: null }, event, text, now);
}

function openAgain(repair: Repair, event: string, text: string, now: number): Repair {
  return withHistoryEntry({ ...repair, state: "open", verification: null, setAside: null }, event, text, now);
}

export function afterRequest(known: Repair | undefined, request: RepairRequest, now: number): Repair {
  const { action, origin, text } = request;
  const isRequested = origin === "request" && action === "open";
  if (!known) {
    const repair = { ...newRepair(request, origin, action === "open" ? text : OPENED_ON_REQUEST, now), isRequested };
    return action === "open" ? repair : afterRequest(repair, request, now);
  }
  if (action === "retry") return known;
  if (action === "reopen") {
    // A fix that someone has disowned gets a new round, and so a new agent.
    const round = known.round + Number(known.verification !== null);
    return known.state === "open" ? known : openAgain({ ...known, round }, "restored", text, now);
  }
  // Ending it withdraws an issue that has yet to be filed.
  const ending = known.seenIssue === null ? { ...known, filing: null } : known;
  if (action === "close") return closed(ending, request.at, text, now);
  if (action === "decline") return declined(ending, "declined", text, now);
  if (known.state === "open")
    return isRequested ? { ...known, isRequested } : withHistoryEntry(known, "recurred", text, now);
  // Where there is an issue, it is reopened there.
  return isRequested && !known.filing ? openAgain({ ...known, isRequested }, "resumed", text, now) : known;
}

const ABSENCES: Record<Absence, string> = {
  deleted: "was deleted",
  converted: "was converted to a discussion",
  hidden: "can no longer be read",
};

/** An issue may be transferred, or its repository or team renamed. The repair, and its agent, go where it goes. */
function afterMove(repair: Repair, { key, url, project, absence }: Issue, now: number): Repair {
  const seenIssueKey = absence ?? key;
  if (seenIssueKey === repair.seenIssueKey || !repair.filing) return repair;
  const next = { ...repair, seenIssueKey, filing: { ...repair.filing, project } };
  if (absence === "hidden") {
    const text = `${key} ${ABSENCES.hidden}, so its close would not be seen. Give toolnines access to where it went, or close the repair by hand.`;
    return withHistoryEntry(next, "issue_hidden", text, now, url);
  }
  const hasMoved = !absence && (repair.seenIssueKey !== undefined || project !== repair.filing.project);
  return hasMoved ? withHistoryEntry(next, "issue_moved", `Its issue is now ${key}.`, now, url) : next;
}

/** Acts once on each state of the issue, so an issue that we have yet to reopen does not close the repair again. */
export function afterIssue(known: Repair, issue: Issue, now: number): Repair {
  const repair = known.seenIssue === null ? { ...known, seenIssueKey: issue.key } : afterMove(known, issue, now);
  const seenIssue = `${issue.state}/${issue.closedAt}`;
  if (seenIssue === repair.seenIssue) return repair;
  const filing = { tracker: issue.tracker, project: issue.project, at: repair.filing?.at ?? now };
  let next: Repair = { ...repair, seenIssue, filing };
  if (repair.seenIssue === null) next = withHistoryEntry(next, "filed", `Filed as ${issue.key}.`, now, issue.url);
  // Its group is another's now, so whatever is done with its issue only tidies up.
  if (repair.setAside?.reason === "merged") return next;
  if (issue.state === "declined") {
    const how = issue.absence ? ABSENCES[issue.absence] : "was closed as not planned";
    return declined(next, "declined", `${issue.key} ${how}.`, now);
  }
  if (issue.state === "closed") {
    // One that ended while its issue was open, by being reclassed, has no fix to verify: the close only tidies up.
    if (repair.state === "declined" && !repair.seenIssue?.startsWith("declined")) return next;
    const text = `${issue.key} was closed. Traffic will show whether the fix works.`;
    return closed(next, issue.closedAt ?? now, text, now);
  }
  return next.state === "open" || repair.seenIssue === null
    ? next
    : openAgain(next, "resumed", `${issue.key} was reopened.`, now);
}

const AGENT_NAMES = { cursor: "Cursor's agent", copilot: "Copilot", claude: "Claude" };

export function afterAgentRun(repair: Repair, run: AgentRun, now: number): Repair {
  const launch = repair.agentOrder;
  if (launch?.round !== run.round || launch.seen === run.state) return repair;
  const next = { ...repair, agentOrder: { ...launch, seen: run.state } };
  const name = AGENT_NAMES[run.provider];
  if (run.state === "running") return withHistoryEntry(next, "agent_started", `Handed to ${name}.`, now, run.url);
  const endings = {
    finished: "finished without a pull request",
    failed: "failed",
    timed_out: "has opened no pull request in time",
  };
  const ending = run.pullRequestUrl ? "opened a pull request" : endings[run.state];
  return withHistoryEntry(next, "agent_ended", `${name} ${ending}.`, now, run.pullRequestUrl ?? run.url);
}

const withAdded = (known: readonly string[], more: readonly string[]): string[] =>
  [...new Set([...known, ...more])].filter(Boolean);

export function afterAssessment(
  repair: Repair,
  { outcome, otherForm, ...figures }: FixAssessment,
  now: number,
): Repair {
  if (!repair.verification) return repair;
  if (outcome === "failing") {
    // A fault in another form has no failures of its own since the close, so its episode is still the old one.
    const episode =
      isUnknownGroup(repair) || otherForm ? {} : newEpisode(repair, Date.parse(repair.verification.closedAt));
    const disprovedVersions = withAdded(repair.disprovedVersions, otherForm?.versions ?? []);
    const otherGroupIds = withAdded(repair.otherGroupIds, otherForm ? [otherForm.groupId] : []);
    const next = { ...repair, ...episode, disprovedVersions, otherGroupIds, round: repair.round + 1 };
    return openAgain(next, "reopened", figures.summary, now);
  }
  // The figures that it was verified on stay as they were.
  if (repair.state === "verified") return repair;
  const verification = { ...repair.verification, ...figures };
  if (outcome === "waiting") return { ...repair, verification };
  const verified: Repair = { ...repair, state: "verified", verification: { ...verification, verifiedAt: iso(now) } };
  return withHistoryEntry(verified, "verified", figures.summary, now);
}
