// A machine with no kit yet. The real installer runs the real recipe, against a channel of small packages.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startChannel } from '../fakes/conda.ts';
import { sample } from '../harness/media.ts';
import { calls, says, useStack } from '../harness/stack.ts';

const channel = await startChannel();
const cache = mkdtempSync(join(tmpdir(), 'holdfast-cache-'));
chmodSync(cache, 0o755);
const stack = useStack({ environment: { HOME: cache, XDG_CACHE_HOME: cache, MAMBA_CHANNEL_ALIAS: channel.url } });
afterAll(() => {
  channel.close();
  rmSync(cache, { recursive: true });
});

test('an install that fails says why, and the task goes on', async () => {
  const { model, user } = stack;
  const path = (request) => /saved as (\S+)\]/.exec(request.messages[0].text)[1];
  model.plays((request) => calls('read_file', { path: path(request) }), says('I cannot read it now.'));
  user.sends({ name: 'invoice.pdf', bytes: sample('invoice.pdf') });

  expect(await user.settled()).toEqual(['I cannot read it now.']);
  expect(stack.sent('tool')[0]).toMatch(
    /^The documents kit could not be installed.*holdfast setup documents.*does not exist/s,
  );
});

test('a kit is installed at its first need, once, in sight of the user and through a kill', async () => {
  const { model, service, user } = stack;
  channel.offers(
    { name: 'ffmpeg', version: '9.0.2' },
    { name: 'yt-dlp', version: '2026.3.17', programs: { 'yt-dlp': 'echo from the kit' } },
    { name: 'python', version: '3.13.0' },
    { name: 'pip', version: '26.0' },
  );
  const download = Promise.withResolvers();
  channel.gate = download.promise;
  // The kits come before the toolchain on PATH, and any yt-dlp of this machine's own after it.
  const look = `PATH=\${PATH%%:${dirname(process.execPath)}*} yt-dlp --version`;
  const command = calls('execute_command', { command: `echo ran >>ledger; ${look}` });
  model.plays(command, command, says('Done.'));

  user.says('Get the video');
  await user.sees(/Installing the programs for video and sound/);
  await expect.poll(() => channel.downloads).not.toEqual([]);
  await service.kill();
  await service.start();
  await user.sees(/Installing the programs.* so far/);
  download.resolve();

  expect(await user.settled()).toEqual(['Done.']);
  expect(stack.sent('tool')).toEqual([
    expect.stringMatching(
      /^\[Holdfast has now installed the programs for video and sound.*\]\n.*yt-dlp: command not found/,
    ),
    'from the kit\n[Exit code 0.]',
  ]);
  expect(await user.file('ledger')).toBe('ran\nran\n');
  expect(channel.downloads.toSorted()).toEqual(channel.packages.map(({ file }) => file).sort());
});
