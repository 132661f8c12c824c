import { expect, onTestFinished, test } from 'vitest';
import { isAlive, newHome, pidsUnder, recordingLog } from '../../tests/harness/servers.ts';
import { startTemporal } from '../temporal/embedded.ts';
import { connectToTemporal } from './worker.ts';

test('the start waits for an embedded Temporal that has died meanwhile', async () => {
  const home = newHome();
  const log = { ...recordingLog(), debug() {} };
  const server = await startTemporal({ home, log });
  onTestFinished(() => server.stop());
  const pids = pidsUnder(home);
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await expect.poll(() => pids.filter(isAlive), { interval: 5 }).toEqual([]);

  const connection = await connectToTemporal({ address: server.address }, true, log);
  onTestFinished(() => connection.close());
  const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace: 'default' });
  expect(namespaceInfo.name).toBe('default');
});
