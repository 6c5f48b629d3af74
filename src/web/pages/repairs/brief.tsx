import { type ReactNode, useState } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { path } from "../../api/client.ts";
import { SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Card } from "../../ui/card.tsx";
import { CopyButton } from "../../ui/controls.tsx";
import { OutsideLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";

/** A brief's headings rank under its card's. */
const ELEMENTS: Components = {
  h1: "h3",
  h2: "h3",
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
};

/** A brief takes many queries to make, so it is asked for only once it is opened. */
export function Brief({ id, startsOpen = false }: { id: string; startsOpen?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const brief = useApi<{ markdown: string }>(isOpen ? path`repairs/${id}/brief` : null, {}, SLOW_REFRESH_MS);
  const actions = (
    <>
      {isOpen && brief.data && <CopyButton text={brief.data.markdown} label="Copy as Markdown" />}
      <button type="button" className="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Hide" : "Show"}
      </button>
    </>
  );
  return (
    <Card title="Repair brief" note="What a coding agent needs to fix it" actions={actions}>
      {isOpen && (
        <Loaded query={brief}>
          {({ markdown }) => (
            <div className="prose">
              <Markdown remarkPlugins={[remarkGfm]} components={ELEMENTS} disallowedElements={["img"]} skipHtml>
                {markdown}
              </Markdown>
            </div>
          )}
        </Loaded>
      )}
    </Card>
  );
}
