import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { localSandbox, temporaryHome } from '../../tests/sandbox/local.ts';
import { succeeded } from '../../tests/sandbox/open.ts';

const brokered = (workspaceId = undefined) => localSandbox({ throughBroker: true }, undefined, workspaceId);
const streamOf = (bytes: Buffer) => ReadableStream.from([bytes]);

test("one broker's workspaces come whole to another, which keeps those that it has", async () => {
  const old = brokered();
  await old.run('mkdir deep; echo saved >deep/note; chmod 750 deep/note; ln -s deep/note link');
  await old.sandbox.workspace('other').write('note', 'old');
  const archive = await buffer(old.sandbox.pack());

  const { sandbox, run } = brokered(old.workspaceId);
  await sandbox.workspace('other').write('note', 'newer');
  expect(await sandbox.unpack(streamOf(archive))).toEqual({ kept: 1 });
  expect(await run('echo more >>link; stat -c %a deep/note; cat deep/note')).toEqual(succeeded('750\nsaved\nmore\n'));
  expect(String(await buffer(sandbox.workspace('other').read('note')))).toBe('newer');
});

test('an archive that is cut off adds nothing', async () => {
  const old = brokered();
  await old.run('head -c 500000 /dev/urandom >noise');
  const archive = await buffer(old.sandbox.pack());

  const { sandbox, home } = brokered();
  await expect(sandbox.unpack(streamOf(archive.subarray(0, 250_000)))).rejects.toThrow('could not be unpacked');
  expect(readdirSync(home).filter((name) => /workspaces|scratch/.test(name))).toEqual([]);
});

test('a link does not become a workspace', async () => {
  const source = temporaryHome();
  mkdirSync(join(source, 'workspaces'));
  symlinkSync(source, join(source, 'workspaces/chat'));
  const { sandbox, home } = brokered();
  await sandbox.unpack(streamOf(execFileSync('tar', ['-cz', '-C', source, 'workspaces'])));
  expect(existsSync(join(home, 'workspaces/chat'))).toBe(false);
});
