import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Page } from "../../store/filter.ts";
import { useView } from "../view/view.ts";

export interface Column<Row> {
  heading: string;
  cell(row: Row): ReactNode;
  /** `main` names the row and takes the room that is left, and `number` is set to the right. */
  kind?: "main" | "number";
  /** Left out where the table is narrow. */
  optional?: boolean;
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: readonly Column<NoInfer<Row>>[];
  keyOf(row: NoInfer<Row>): string;
  empty?: ReactNode;
}

export function Table<Row>({ rows, columns, keyOf, empty }: TableProps<Row>): ReactNode {
  if (rows.length === 0) return empty;
  const classOf = ({ kind, optional }: Column<Row>): string => `${kind ?? ""} ${optional ? "optional" : ""}`;
  return (
    <div className="scroller">
      <table className="table">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.heading} scope="col" className={classOf(column)}>
                {column.heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.heading} className={classOf(column)}>
                  {cellOf(column, row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function cellOf<Row>({ kind, cell }: Column<Row>, row: Row): ReactNode {
  const content = cell(row);
  return kind === "main" && typeof content === "string" ? <span className="title">{content}</span> : content;
}

function usePageNumber(): number {
  return Math.max(1, Number.parseInt(useView().get("page") ?? "", 10) || 1);
}

/** The part of a list that the URL asks for. */
export function usePage(limit = 25): Page {
  return { limit, offset: (usePageNumber() - 1) * limit };
}

/** `shown` is for a list whose page the service chose. */
export function Pager({ nextOffset, shown }: { nextOffset: number | null; shown?: number }): ReactNode {
  const { set } = useView();
  const asked = usePageNumber();
  const page = shown ?? asked;
  if (page === 1 && nextOffset === null) return null;
  return (
    <nav className="card-foot" aria-label="Pages">
      <span className="note">Page {page}</span>
      <button type="button" className="button" disabled={page === 1} onClick={() => set({ page: page - 1 })}>
        <ChevronLeft size={14} /> Previous
      </button>
      <button type="button" className="button" disabled={nextOffset === null} onClick={() => set({ page: page + 1 })}>
        Next <ChevronRight size={14} />
      </button>
    </nav>
  );
}
