import { type ReactNode, useId } from "react";

interface CardProps {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  /** For a table or a list, which reaches the card's edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, note, actions, flush, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{title}</h2>
          {note && <p className="note">{note}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      <div className={flush ? "flush" : "card-body"}>{children}</div>
    </section>
  );
}

export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="stats">{children}</dl>;
}

interface StatProps {
  label: string;
  /** The sample or the interval that the figure rests on. */
  basis?: ReactNode;
  children: ReactNode;
}

export function Stat({ label, basis, children }: StatProps): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd className="figure">{children}</dd>
      <dd className="note">{basis}</dd>
    </div>
  );
}

/** Labelled values. One that is absent is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
