import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newHome } from '../../../tests/harness/servers.ts';
import { readLedger } from './ledger.ts';

test('connections that are too many to list are counted by their outcome', () => {
  const file = join(newHome(), 'connections');
  const entry = (_, index) => ({ host: `${index}.test`, port: 443, outcome: index < 240 ? 'unapproved' : 'made' });
  writeFileSync(
    file,
    Array.from({ length: 250 }, entry)
      .map((one) => JSON.stringify(one))
      .join('\n'),
  );

  expect(readLedger(file).slice(200)).toEqual([
    { host: 'others, which are not listed', port: 443, outcome: 'unapproved', count: 40 },
    { host: 'others, which are not listed', port: 443, outcome: 'made', count: 10 },
  ]);
});
