import type { ReactNode } from 'react';
import { useAction } from '../app/data.ts';
import { Button } from './button.tsx';
import { Notice } from './states.tsx';

interface FormProps {
  /** The words on its button. */
  submit: string;
  /** `text` gives a field's value by its name. What this throws is shown in the form. */
  onSubmit(text: (name: string) => string, form: HTMLFormElement): Promise<unknown>;
  onCancel?(): void;
  danger?: boolean;
  children: ReactNode;
}

/** Enter submits a long form from anywhere in it. */
function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Form({ submit, onSubmit, onCancel, danger, children }: FormProps) {
  const { run, busy, error } = useAction((form: HTMLFormElement) => {
    const values = new FormData(form);
    return onSubmit((name) => String(values.get(name) ?? ''), form);
  });

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        run(event.currentTarget);
      }}
    >
      {children}
      {error && (
        <div ref={bringIntoView}>
          <Notice tone="danger">{error}</Notice>
        </div>
      )}
      <div className="dialog-actions">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy}>
          {submit}
        </Button>
      </div>
    </form>
  );
}
