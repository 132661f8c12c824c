import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { Form } from './form.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing, unlike removal, gives the focus back to what opened it.
    return () => element?.close();
  }, []);

  return (
    <dialog ref={dialog} className={wide ? 'dialog wide' : 'dialog'} aria-labelledby={titleId} onClose={onClose}>
      <div className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps extends DialogProps {
  /** The words on the button that goes ahead. */
  action: string;
  onConfirm(): Promise<unknown>;
}

/** Asks before something that cannot be undone. It closes once that has worked. */
export function Confirm({ title, action, onConfirm, onClose, children }: ConfirmProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={action} danger onSubmit={() => onConfirm().then(onClose)} onCancel={onClose}>
        <div>{children}</div>
      </Form>
    </Dialog>
  );
}
