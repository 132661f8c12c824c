import { type ReactNode, useId } from 'react';

interface SectionProps {
  title: string;
  /** A line under the title. */
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

/** One titled card of a page. */
export function Section({ title, lead, actions, children }: SectionProps) {
  const titleId = useId();
  return (
    <section className="card stack" aria-labelledby={titleId}>
      <header className="section-head">
        <div className="grow">
          <h2 id={titleId}>{title}</h2>
          {lead && <p className="small muted">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
