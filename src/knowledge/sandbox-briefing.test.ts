import { expect, test } from 'vitest';
import { localSandbox } from '../../tests/sandbox/local.ts';
import { examineSandbox } from '../ops/sandbox-trial.ts';
import { briefOnSandbox } from './sandbox-briefing.ts';

const briefed = async (sandbox, chatId = 'chat') =>
  Object.values(await briefOnSandbox(sandbox)({ chatId, listsAbilities: true })).join();

test("the model and the doctor both hear that a broker's commands have no network", async () => {
  const { sandbox } = localSandbox({ throughBroker: true, SANDBOX_NETWORK: false });
  expect(await briefed(sandbox)).toContain('Commands have no network.');
  expect(await examineSandbox(sandbox, 'doctor')).toMatchObject({
    grade: 'good',
    text: 'A command ran in bubblewrap. Commands have no network, as SANDBOX_NETWORK is off.',
  });
});

test('so does the model of a chat that is offline by itself, and no other', async () => {
  const { sandbox } = localSandbox();
  sandbox.projects.grant('offline', { read: [], write: [], offline: true });
  expect(await briefed(sandbox, 'offline')).toContain('Commands have no network.');
  expect(await briefed(sandbox)).not.toContain('no network');
});

test('on macOS the model hears of the proxy, and that commands have no /workspace', async () => {
  const said = await briefed(localSandbox({ SANDBOX_BACKEND: 'seatbelt' }).sandbox);
  expect(said).toMatch(/only through the proxy.*\n.*only the file tools know it as \/workspace/);
});
