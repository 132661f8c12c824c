import { Button } from './button.tsx';
import { CopyField } from './copy-field.tsx';

interface RevealProps {
  label: string;
  secret: string;
  hint: string;
  onDone(): void;
}

/** A dialog's content once it has made a secret that is shown only this once. */
export function Reveal({ label, secret, hint, onDone }: RevealProps) {
  return (
    <>
      <CopyField label={label} value={secret} hint={`${hint} Copy it now: it is not shown again.`} autoFocus />
      <div className="dialog-actions">
        <Button variant="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    </>
  );
}
