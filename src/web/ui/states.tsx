import { CircleAlert, Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Change, Query } from "../api/use-api.ts";

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon size={20} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Failed({ message, retry }: { message: string; retry(): void }): ReactNode {
  return (
    <div className="empty" role="alert">
      <CircleAlert size={20} className="bad" />
      <strong>This could not be loaded</strong>
      <p>{message}</p>
      <button type="button" className="button" onClick={() => retry()}>
        Try again
      </button>
    </div>
  );
}

interface LoadedProps<Answer> {
  query: Query<Answer>;
  /** Of the placeholder, so that the page does not jump. */
  height?: number;
  children(answer: Answer): ReactNode;
}

/** Draws an answer, its placeholder or its failure. An answer that could not be refreshed stays, and says so. */
export function Loaded<Answer>({ query, height = 160, children }: LoadedProps<Answer>): ReactNode {
  if (query.data === undefined) {
    if (query.error?.status === 404) return <Empty title="Not found">{query.error.message}</Empty>;
    if (query.error) return <Failed message={query.error.message} retry={query.refetch} />;
    return <div className="skeleton" style={{ height }} role="status" aria-label="Loading" aria-busy />;
  }
  return (
    <div className="loaded" aria-busy={query.isPlaceholderData}>
      {children(query.data)}
      {query.error && query.error.status !== 0 && <Problem>Not up to date: {query.error.message}</Problem>}
    </div>
  );
}

export function Problem({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="problem" role="alert">
      <CircleAlert size={14} /> <span>{children}</span>
    </p>
  );
}

export function ChangeProblem({ change: { error } }: { change: Change }): ReactNode {
  if (!error) return null;
  const mayOnlyRead = "Your token may only read. Sign in with an admin token to change this.";
  return <Problem>{error.status === 403 ? mayOnlyRead : error.message}</Problem>;
}
