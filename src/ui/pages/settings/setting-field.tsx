import type { ChangeEvent } from 'react';
import type { Setting } from '../../../contracts/api/setup.ts';
import { Badge } from '../../kit/badge.tsx';
import { Button } from '../../kit/button.tsx';
import { Field, Select } from '../../kit/field.tsx';
import { Ticked } from '../../kit/ticked.tsx';

const ORIGINS = {
  flag: 'Set by a flag',
  environment: 'Set in the environment',
  home: "Set in the home's .env",
  checkout: "Set in the checkout's .env",
  yaml: 'Set in config.yaml',
};

interface SettingFieldProps {
  setting: Setting;
  /** What is to be saved: null unsets it, and undefined leaves it as it is. */
  draft: string | null | undefined;
  error?: string;
  onDraft(draft: string | null | undefined): void;
}

export function SettingField({ setting, draft, error, onDraft }: SettingFieldProps) {
  const { name, description, choices, secret, value = '', origin, locked } = setting;
  const edited = draft !== undefined;
  const text = edited ? (draft ?? '') : value;
  const blank = secret && origin && draft !== null ? '••••••••  Type to replace it' : (setting.default ?? 'Not set');

  const control = {
    name,
    label: name,
    value: text,
    disabled: locked !== undefined,
    hint: <Ticked text={[description, locked].filter(Boolean).join(' ')} />,
    error: error && <Ticked text={error} />,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
      onDraft(target.value === value ? undefined : target.value),
  };

  return (
    <div className="setting">
      {choices ? (
        <Select {...control}>
          <option value="">{setting.default ? `Default (${setting.default})` : 'Not set'}</option>
          {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </Select>
      ) : (
        <Field
          {...control}
          type={secret ? 'password' : 'text'}
          placeholder={blank}
          autoComplete={secret ? 'new-password' : 'off'}
          autoCapitalize="none"
          spellCheck={false}
        />
      )}
      <div className="row setting-marks">
        {edited && <Badge tone="info">{text ? 'Not saved yet' : 'Will be unset'}</Badge>}
        {!edited && origin && <Badge>{ORIGINS[origin]}</Badge>}
        {edited && setting.needsRestart && <Badge tone="warn">Needs a restart</Badge>}
        {!edited && setting.awaitsRestart && <Badge tone="warn">Awaits a restart</Badge>}
        {(edited || origin === 'home') && (
          <Button variant="quiet" small onClick={() => onDraft(edited ? undefined : null)}>
            {edited ? 'Undo' : 'Unset'}
            <span className="visually-hidden"> {name}</span>
          </Button>
        )}
      </div>
    </div>
  );
}
