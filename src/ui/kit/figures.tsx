import type { ReactNode } from 'react';

/** A page's headline numbers. */
export function Figures({ children }: { children: ReactNode }) {
  return <dl className="figures">{children}</dl>;
}

export function Figure({ label, value, note }: { label: string; value: ReactNode; note?: string }) {
  return (
    <div className="card">
      <dt className="small muted">{label}</dt>
      <dd className="figure-value">{value}</dd>
      {note && <dd className="small muted">{note}</dd>}
    </div>
  );
}
