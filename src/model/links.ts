import type { Finding } from "./alert.ts";
import { suspectVersion } from "./release.ts";

export interface Site {
  publicUrl?: string | undefined;
}

type Page = "alerts" | "groups" | "tools" | "sessions" | "repairs" | "releases";

/** A page of the web app. Undefined when nobody has said where that is. */
export function linkTo({ publicUrl }: Site, page: Page, id?: string): string | undefined {
  if (!publicUrl) return undefined;
  if (id === undefined) return `${publicUrl}/${page}`;
  // A bracket would end a Markdown link early.
  return `${publicUrl}/${page}/${encodeURIComponent(id.toWellFormed()).replaceAll("(", "%28").replaceAll(")", "%29")}`;
}

/** The page of the version that an alert suspects. A version is known only within its service and environment. */
export function releaseLink(site: Site, alert: Finding): string | undefined {
  const { service, environment } = alert;
  const page = linkTo(site, "releases", suspectVersion(alert));
  return page && `${page}?${new URLSearchParams({ service, environment })}`;
}
