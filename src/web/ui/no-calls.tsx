import { CalendarSearch } from "lucide-react";
import type { ReactNode } from "react";
import { FILTERS, useView } from "../view/view.ts";
import { Empty } from "./states.tsx";

/** For a range or a filter that holds nothing, with the way to one that might. */
export function NoCalls({
  title = "No tool calls in this range",
  children,
}: {
  title?: string;
  children?: ReactNode;
}): ReactNode {
  const { range, get, set } = useView();
  const cleared = Object.fromEntries(["from", "to", ...FILTERS].map((name) => [name, undefined]));
  return (
    <Empty icon={CalendarSearch} title={title}>
      {children && (
        <>
          {children}
          <br />
          <br />
        </>
      )}
      {(range.key !== "all" || FILTERS.some(get)) && (
        <button type="button" className="button" onClick={() => set({ ...cleared, range: "all" })}>
          Show all data
        </button>
      )}
    </Empty>
  );
}
