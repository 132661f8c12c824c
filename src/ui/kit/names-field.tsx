import { type ReactNode, useId, useState } from 'react';
import { Button } from './button.tsx';
import { Field } from './field.tsx';

interface NamesFieldProps {
  label: string;
  hint?: ReactNode;
  names?: string[];
  /** Offered while typing. Others are taken too. */
  known: string[];
  onChange(names: string[]): void;
}

/** A list of names. Enter, a comma or leaving the field adds what was typed. */
export function NamesField({ label, hint, names = [], known, onChange }: NamesFieldProps) {
  const listId = useId();
  const [typed, setTyped] = useState('');

  function add(text: string): void {
    setTyped('');
    const added = text.split(/[\s,]+/).filter(Boolean);
    if (added.length > 0) onChange([...new Set([...names, ...added])]);
  }

  return (
    <div className="names">
      <Field
        label={label}
        hint={hint}
        list={listId}
        placeholder="Add a name"
        autoCapitalize="none"
        value={typed}
        onChange={({ target: { value } }) => (value.includes(',') ? add(value) : setTyped(value))}
        onBlur={() => add(typed)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || !typed) return;
          event.preventDefault();
          add(typed);
        }}
      />
      <datalist id={listId}>
        {known.map((name) => !names.includes(name) && <option key={name}>{name}</option>)}
      </datalist>
      {/* It keeps its height while empty, so that a name added on leaving does not move what is being pressed. */}
      <div className="row">
        {names.length === 0 && <span className="small muted">None</span>}
        {names.map((name) => (
          <span key={name} className="chip">
            <code className="truncate">{name}</code>
            <Button
              variant="quiet"
              small
              icon="close"
              label={`Remove ${name}`}
              onClick={() => onChange(names.filter((other) => other !== name))}
            />
          </span>
        ))}
      </div>
    </div>
  );
}
