import type { Deploy } from "../events/deploy.ts";
import type { CommonColumns, Row } from "../store/rows.ts";
import type { Redact } from "./redact.ts";

/** A CI job's clone address often holds its token. */
const withoutLogin = (link: string): string => Object.assign(new URL(link), { username: "", password: "" }).href;

export function deployRow(event: Deploy, common: CommonColumns, redact: Redact): Row {
  const { commit, previousCommit } = event;
  const [description, url] = [event.description, event.url].map((text) => text && redact(text));
  const [repository, diffUrl] = [event.repository, event.diffUrl].map((link) => link && redact(withoutLogin(link)));
  const body = JSON.stringify({ description, url, commit, previousCommit, repository, diffUrl });
  return { table: "other_events", common, type: event.type, body };
}
