import type { ComponentProps } from 'react';
import { CopyButton } from './button.tsx';
import { Field } from './field.tsx';

/** Text that is to be taken elsewhere, such as a token or a link. */
export function CopyField(field: ComponentProps<typeof Field> & { value: string }) {
  return (
    <div className="copy-field">
      <Field {...field} readOnly onFocus={({ target }) => target.select()} />
      <CopyButton text={field.value} />
    </div>
  );
}
