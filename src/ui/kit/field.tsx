import { type ComponentProps, type ReactNode, useId } from 'react';

interface Labelling {
  label: string;
  hint?: ReactNode;
  error?: ReactNode;
}

interface ControlProps {
  id: string;
  className: string;
  'aria-invalid': boolean;
  'aria-describedby'?: string;
}

function Labelled({ label, hint, error, control }: Labelling & { control(props: ControlProps): ReactNode }) {
  const id = useId();
  const note = error ?? hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, className: 'input', 'aria-invalid': Boolean(error), 'aria-describedby': noteId })}
      {note && (
        <p id={noteId} className={`small ${error ? 'field-error' : 'muted'}`}>
          {note}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, error, ...input }: Labelling & ComponentProps<'input'>) {
  return <Labelled label={label} hint={hint} error={error} control={(props) => <input {...props} {...input} />} />;
}

export function Select({ label, hint, error, ...select }: Labelling & ComponentProps<'select'>) {
  return <Labelled label={label} hint={hint} error={error} control={(props) => <select {...props} {...select} />} />;
}

export function TextArea({ label, hint, error, ...area }: Labelling & ComponentProps<'textarea'>) {
  return <Labelled label={label} hint={hint} error={error} control={(props) => <textarea {...props} {...area} />} />;
}
