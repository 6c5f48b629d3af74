export interface Site {
  publicUrl?: string | undefined;
}

type Page = "alerts" | "groups" | "tools" | "sessions" | "repairs";

/** A page of the web app. Undefined when nobody has said where that is. */
export function linkTo({ publicUrl }: Site, page: Page, id?: string): string | undefined {
  if (!publicUrl) return undefined;
  if (id === undefined) return `${publicUrl}/${page}`;
  // A bracket would end a Markdown link early.
  return `${publicUrl}/${page}/${encodeURIComponent(id.toWellFormed()).replaceAll("(", "%28").replaceAll(")", "%29")}`;
}
