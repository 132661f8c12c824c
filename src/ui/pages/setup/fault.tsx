import type { ProviderFault } from '../../../contracts/api/setup.ts';
import { Notice } from '../../kit/states.tsx';
import { Ticked } from '../../kit/ticked.tsx';

export function Fault({ fault: { kind, cause, detail } }: { fault: ProviderFault }) {
  // The usual sentence sends its reader to a setting, and here the key has just been typed.
  const text = kind === 'BadKey' ? cause.replace(/Check [A-Z\d_]+\./, 'Check that you copied all of it.') : cause;
  return (
    <Notice tone="danger">
      <Ticked text={text} />
      {detail && <p className="small">It said: {detail}</p>}
    </Notice>
  );
}
