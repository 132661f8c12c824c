import { useState } from 'react';

/** A record that is being edited. Fields that the form does not touch stay as they are. */
export function useDraft<Value extends object>(first: Value) {
  const [draft, setDraft] = useState(first);
  return [draft, (fields: Partial<Value>) => setDraft((old) => ({ ...old, ...fields }))] as const;
}

/** An empty field or list is one that is not set. */
export function unlessEmpty<Value extends { length: number }>(value: Value): Value | undefined {
  return value.length > 0 ? value : undefined;
}
