import { expect, test } from 'vitest';
import { localSandbox } from '../../tests/sandbox/local.ts';
import { succeeded } from '../../tests/sandbox/open.ts';
import { packWorkspace, unpackInto, unreadableIn } from './copying.ts';

test('what may not be read is named, and the rest is copied', async () => {
  const [source, copy] = [localSandbox(), localSandbox()];
  await source.run('mkdir data; touch data/row key; echo 1 >note; chmod 000 data key');

  expect(await unreadableIn(source.workspace)).toEqual(['data', 'key']);
  await unpackInto(copy.workspace, await packWorkspace(source.workspace));
  expect(await copy.run('cat note')).toEqual(succeeded('1\n'));
  await source.run('chmod 700 data');
});

test('a large workspace is copied whole through a broker', async () => {
  const [source, copy] = [localSandbox(), localSandbox({ throughBroker: true })];
  const { output: checksum } = await source.run('head -c 52M /dev/urandom >noise; cksum noise');
  await unpackInto(copy.workspace, await packWorkspace(source.workspace));
  expect(await copy.run('cksum noise')).toEqual(succeeded(checksum));
});
