import './gate.css';
import type { ReactNode } from 'react';
import { Logo } from '../kit/logo.tsx';
import { useTitle } from '../kit/page.tsx';

/** The frame of the pages that come before the app. */
export function Gate({ title, lead, children }: { title: string; lead?: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="gate">
      <p className="gate-brand">
        <Logo size={40} />
        Holdfast
      </p>
      <div className="card stack">
        <h1>{title}</h1>
        {lead && <p className="muted">{lead}</p>}
        {children}
      </div>
      <p className="gate-promise">A task is never lost, never done twice, and never silent.</p>
    </main>
  );
}
