import type { ReactNode } from 'react';

/** Things that can be acted on. Unlike a table's rows, they wrap at phone width. */
export function Items({ children }: { children: ReactNode }) {
  return <ul className="items">{children}</ul>;
}

interface ItemProps {
  title: ReactNode;
  /** Shown in one quiet line. Those that are not text are left out. */
  facts?: (string | false | null | undefined)[];
  actions?: ReactNode;
  children?: ReactNode;
  /** Takes the whole width, under the rest. */
  below?: ReactNode;
}

export function Item({ title, facts = [], actions, children, below }: ItemProps) {
  return (
    <li className="item">
      <div className="grow">
        <div className="item-title">{title}</div>
        <p className="small muted">{facts.filter(Boolean).join(' · ')}</p>
        {children}
      </div>
      {actions && <div className="row">{actions}</div>}
      {below && <div className="item-below">{below}</div>}
    </li>
  );
}
