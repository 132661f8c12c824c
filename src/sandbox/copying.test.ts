import { expect, test } from 'vitest';
import { localSandbox } from '../../tests/sandbox/local.ts';
import { succeeded } from '../../tests/sandbox/open.ts';
import { packWorkspace, unpackInto } from './copying.ts';

test.for(['notes/a.txt', 'notes'])('a copy that would lack %s is refused with its name', async (path) => {
  const { run, workspace } = localSandbox();
  await run(`mkdir notes; echo 1 >notes/a.txt; chmod 000 ${path}`);
  await expect(packWorkspace(workspace)).rejects.toThrow(`could not be copied: ./${path} may not be read.`);
  await run(`chmod 700 ${path}`);
});

test('a large workspace is copied whole through a broker', async () => {
  const [source, copy] = [localSandbox(), localSandbox({ throughBroker: true })];
  const { output: checksum } = await source.run('head -c 52M /dev/urandom >noise; cksum noise');
  await unpackInto(copy.workspace, await packWorkspace(source.workspace));
  expect(await copy.run('cksum noise')).toEqual(succeeded(checksum));
});
