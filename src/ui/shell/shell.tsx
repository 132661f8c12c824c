import './shell.css';
import { type ReactNode, useEffect, useRef } from 'react';
import { useChangeStream, useOnline } from '../app/live.ts';
import { usePath } from '../app/router.tsx';
import { useStore } from '../app/store.ts';
import { Spinner } from '../kit/icon.tsx';
import { closeDrawer, drawer, MenuButton } from './drawer.tsx';
import { Sidebar } from './sidebar.tsx';

export function Shell({ children }: { children: ReactNode }) {
  useChangeStream();
  const online = useOnline();
  const open = useStore(drawer);
  const side = useRef<HTMLElement>(null);

  useEffect(() => {
    if (!open) return;
    const closing = new AbortController();
    side.current?.querySelector('a')?.focus();
    addEventListener('keydown', ({ key }) => key === 'Escape' && closeDrawer(), closing);
    const phone = matchMedia('(width < 48rem)');
    phone.addEventListener('change', closeDrawer, closing);
    return () => closing.abort();
  }, [open]);

  return (
    <div className="shell" data-drawer={open}>
      <a className="skip-link button" href="#main">
        Skip to the page
      </a>
      <aside ref={side} className="side" aria-label="Sidebar">
        <Sidebar />
      </aside>
      {open && <button type="button" className="scrim" aria-label="Close the menu" onClick={closeDrawer} />}
      <div className="stage" inert={open}>
        <header className="topbar">
          <MenuButton />
          Holdfast
        </header>
        {!online && (
          <p className="offline tone-warn" role="status">
            <Spinner />
            Reconnecting to Holdfast. Your tasks are kept.
          </p>
        )}
        <main id="main" key={usePath()} tabIndex={-1}>
          {children}
        </main>
      </div>
    </div>
  );
}
