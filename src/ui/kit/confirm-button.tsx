import { type ReactNode, useState } from 'react';
import { Button } from './button.tsx';
import { Confirm } from './dialog.tsx';

interface ConfirmButtonProps {
  /** The words on this button, and on the one that goes ahead. */
  action: string;
  question: string;
  onConfirm(): Promise<unknown>;
  /** What will follow. */
  children: ReactNode;
}

/** An item's action that asks first. */
export function ConfirmButton({ action, question, onConfirm, children }: ConfirmButtonProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button small onClick={() => setAsking(true)}>
        {action}
      </Button>
      {asking && (
        <Confirm title={question} action={action} onConfirm={onConfirm} onClose={() => setAsking(false)}>
          {children}
        </Confirm>
      )}
    </>
  );
}
