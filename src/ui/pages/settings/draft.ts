import { useState } from 'react';
import { ApiError } from '../../../client/http.ts';
import type { SettingsList } from '../../../contracts/api/setup.ts';
import { useAction } from '../../app/data.ts';
import { useSession } from '../../app/session.tsx';
import { type Staleness, stalenessIn } from '../../kit/stale.tsx';
import { toast } from '../../kit/toast.tsx';

type Changes = Record<string, string | null>;

function without<Value>(record: Record<string, Value>, name: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([other]) => other !== name));
}

/** Changes that are typed and not yet saved. They are saved all together or not at all. */
export function useDraft(list: SettingsList, onSaved: (list: SettingsList) => void, onFault: (name: string) => void) {
  const { client, refresh } = useSession();
  const [changes, setChanges] = useState<Changes>({});
  const [faults, setFaults] = useState<Record<string, string>>({});
  const [stale, setStale] = useState<Staleness>();
  const names = Object.keys(changes);

  function discard(): void {
    setChanges({});
    setFaults({});
    setStale(undefined);
    if (!saving.busy) saving.reset();
  }

  function change(name: string, value: string | null | undefined): void {
    const next = value === undefined ? without(changes, name) : { ...changes, [name]: value };
    setChanges(next);
    setFaults(without(faults, name));
    if (Object.keys(next).length === 0) discard();
  }

  const saving = useAction(async () => {
    const all = list.sections.flatMap(({ settings }) => settings);
    const first = Object.fromEntries(names.map((name) => [name, all.find((it) => it.name === name)?.value ?? null]));
    const basis = { ...first, ...Object(stale?.current) };
    const body = Object.fromEntries(
      Object.entries(changes).map(([name, value]) => [name, { value, basis: basis[name] }]),
    );
    try {
      onSaved(await client.call('PATCH /settings', { body }));
    } catch (error) {
      const overtaken = stalenessIn(error, first);
      if (overtaken) return setStale(overtaken);
      const found = error instanceof ApiError ? error.fields : {};
      const faulty = all.find(({ name }) => name in found);
      setFaults(faulty ? found : {});
      if (!faulty) throw error;
      return onFault(faulty.name);
    }
    // What was typed meanwhile is still to be saved.
    setChanges((now) => Object.fromEntries(Object.entries(now).filter(([name, value]) => value !== changes[name])));
    setFaults({});
    setStale(undefined);
    toast('Settings saved.');
    await refresh();
  });

  return { changes, faults, stale, change, discard, saving };
}

export type Draft = ReturnType<typeof useDraft>;
