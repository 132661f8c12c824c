import type { ReactNode } from 'react';
import { Icon } from '../../kit/icon.tsx';

/** The line that opens and closes what follows it. */
export function Fold({
  open,
  onToggle,
  children,
}: {
  open: boolean;
  onToggle(open: boolean): void;
  children: ReactNode;
}) {
  return (
    <button type="button" className="fold" aria-expanded={open} onClick={() => onToggle(!open)}>
      {children}
      <Icon name="chevron-right" />
    </button>
  );
}
