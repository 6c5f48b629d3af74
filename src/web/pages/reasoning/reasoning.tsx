import type { ReactNode } from "react";
import { Page } from "../../shell/page.tsx";
import { FILTERS, useView } from "../../view/view.ts";
import { Breaks, Cache } from "./cache.tsx";
import { Losses, Preserved } from "./preserved.tsx";

export function ReasoningPage(): ReactNode {
  const filter = { ...useView().filter, mcpServer: undefined };
  return (
    <Page title="Reasoning and cache" filters={FILTERS.filter((name) => name !== "mcpServer")}>
      <Preserved filter={filter} />
      <Cache filter={filter} />
      <div className="columns">
        <Losses filter={filter} />
        <Breaks filter={filter} />
      </div>
    </Page>
  );
}
