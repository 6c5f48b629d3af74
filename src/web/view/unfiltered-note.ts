import { useView } from "./view.ts";

/** For what is kept by tool and model alone, on a page that is narrowed further. */
export function useUnfilteredNote(): string | undefined {
  const { get } = useView();
  const ignored = [
    get("harnessVersion") && "version",
    get("mcpServer") && "MCP server",
    get("label") && "label",
  ].filter(Boolean);
  return ignored.length > 0 ? `Not filtered by ${ignored.join(" or ")}.` : undefined;
}
