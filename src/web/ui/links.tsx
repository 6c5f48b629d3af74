import { ArrowUpRight } from "lucide-react";
import { type ReactNode, use } from "react";
import { Link } from "react-router";
import type { Params } from "../api/client.ts";
import { ObeyedContext, useView } from "../view/view.ts";

interface ViewLinkProps {
  to: string;
  params?: Params;
  className?: string;
  children: ReactNode;
}

/**
 * A link within the app. It keeps the range and the filters that its page obeys, since what it is about was found
 * within those. Any other, left in the URL by an earlier page, could hide that.
 */
export function ViewLink({ to, params, className = "link", children }: ViewLinkProps): ReactNode {
  return (
    <Link to={useView().href(to, params, use(ObeyedContext))} className={className}>
      {children}
    </Link>
  );
}

/** The address may come from an event or from another service, so only a web address becomes a link. */
export function OutsideLink({ href, children }: { href: string | null | undefined; children: ReactNode }): ReactNode {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer" className="link">
      {children}
      <ArrowUpRight size={13} />
    </a>
  );
}
