import { useData } from '../../app/data.ts';
import { Notice } from '../../kit/states.tsx';

const TONES = { good: 'ok', warning: 'warn', broken: 'danger' } as const;

/** What commands can do on this machine, found by running one. */
export function SandboxNotice() {
  const { data } = useData('GET /setup/sandbox');
  if (!data) return null;
  return (
    <Notice tone={TONES[data.grade]}>
      {data.text} {data.fix}
    </Notice>
  );
}
