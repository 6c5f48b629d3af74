import { ChevronRight, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useWarnings } from "../api/use-api.ts";
import { ViewLink } from "../ui/links.tsx";
import { type FilterName, ObeyedContext, RANGE_PARAMS } from "../view/view.ts";
import { Toolbar } from "./toolbar.tsx";

export const SCOPE_FILTERS = ["service", "environment"] as const;

interface PageProps {
  title: string;
  parent?: { label: string; to: string };
  /** The filters that the page obeys. With them comes the time range. */
  filters?: readonly FilterName[];
  /** Leaves the time range out. */
  timeless?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, filters, timeless, children }: PageProps): ReactNode {
  const obeyed = filters ? [...(timeless ? [] : RANGE_PARAMS), ...filters] : [];
  return (
    <>
      <title>{`${title} · toolnines`}</title>
      <header className="page-head">
        <div className="crumbs">
          {parent && (
            <>
              <ViewLink to={parent.to} className="muted">
                {parent.label}
              </ViewLink>
              <ChevronRight size={14} className="muted" />
            </>
          )}
          <h1 className="clip">{title}</h1>
        </div>
        {filters && <Toolbar filters={filters} hasRange={!timeless} />}
      </header>
      <div className="page stack">
        <Warnings />
        <ObeyedContext value={obeyed}>{children}</ObeyedContext>
      </div>
    </>
  );
}

function Warnings(): ReactNode {
  return useWarnings().map((message) => (
    <p key={message} className="callout warn" role="status">
      <TriangleAlert size={14} /> <span>{message}</span>
    </p>
  ));
}
