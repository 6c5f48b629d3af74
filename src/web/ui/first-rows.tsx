import { type ReactNode, useState } from "react";
import { formatCount } from "../../shared/format.ts";

interface FirstRowsProps<Row> {
  rows: readonly Row[];
  limit: number;
  /** For a list that is itself the start of a longer one. */
  total?: number;
  children(rows: readonly Row[]): ReactNode;
}

/** The start of a long list, which says that it is cut and can be opened. */
export function FirstRows<Row>({ rows, limit, total = rows.length, children }: FirstRowsProps<Row>): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isCut = !isOpen && rows.length > limit;
  return (
    <>
      {children(isCut ? rows.slice(0, limit) : rows)}
      {isCut && <ShowMore note={`The first ${limit} of ${formatCount(total)}`} onClick={() => setOpen(true)} />}
    </>
  );
}

export function ShowMore({ note, onClick }: { note: string; onClick(): void }): ReactNode {
  return (
    <div className="card-foot">
      <span className="note">{note}</span>
      <button type="button" className="button" onClick={onClick}>
        Show more
      </button>
    </div>
  );
}
