import { expect, test } from 'vitest';
import { KINDS_OF_FAULT, runChaos } from './run.ts';
import { WORK } from './work.ts';

test('each kind of work comes through each kind of fault', { timeout: 600_000 }, async ({ onTestFailed }) => {
  const { totals, violations, log } = await runChaos({ seed: 1, faults: KINDS_OF_FAULT });
  onTestFailed(() => console.error(log));

  expect(violations).toEqual([]);
  const kinds = (lead: string) => Object.keys(totals).filter((name) => name.startsWith(lead)).length;
  expect([kinds('Work: '), kinds('Fault: ')]).toEqual([Object.keys(WORK).length, KINDS_OF_FAULT]);
  expect(totals['Temporal histories replayed']).toBeGreaterThan(0);
});
