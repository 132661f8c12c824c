import { useState } from 'react';
import { Icon } from '../../../kit/icon.tsx';
import { Markdown } from '../../../markdown/markdown.tsx';
import { Fold } from '../fold.tsx';

export function Reasoning({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <Fold open={open} onToggle={setOpen}>
        <Icon name="thought" />
        Reasoning
      </Fold>
      {open && (
        <div className="aside">
          <Markdown text={text} />
        </div>
      )}
    </div>
  );
}
