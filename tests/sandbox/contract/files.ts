import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { processesOf, withoutHelpers } from '../local.ts';
import { signal, succeeded } from '../open.ts';

export function fileContract({ localSandbox }) {
  test('any bytes go in and come out under any name', async () => {
    const { workspace, files } = localSandbox();
    const bytes = Buffer.from(Array.from({ length: 3_000_000 }, (_, index) => index % 251));

    for (const name of ['-n', 'new/deep folder/$(id) *.bin', 'ends in a newline\n', 'файл']) {
      await workspace.write(name, ReadableStream.from([bytes.subarray(0, 5), bytes.subarray(5)]));
      expect(bytes.equals(readFileSync(join(files, name)))).toBe(true);
      expect(bytes.equals(await buffer(workspace.read(`/workspace/${name}`)))).toBe(true);
    }
  });

  test('a write keeps the mode of the file, and goes through a link inside the workspace', async () => {
    const { workspace, run } = localSandbox();
    await run('echo old >script; chmod 750 script; ln -s $PWD/script link');
    await workspace.write('link', 'new\n');
    expect(await run('stat -c "%a %F" script link; cat script')).toEqual(
      succeeded('750 regular file\n777 symbolic link\nnew\n'),
    );
  });

  test('the old content stands during a write, and after one that fails', async () => {
    const { workspace, read, files } = localSandbox();
    await workspace.write('file', 'old');
    async function* download() {
      yield Buffer.alloc(1_000_000);
      expect(await read('file')).toBe('old');
      throw new Error('The download broke.');
    }

    await expect(workspace.write('file', download())).rejects.toThrow('The download broke.');
    expect(await read('file')).toBe('old');
    expect(readdirSync(files)).toEqual(['file']);
  });

  test('what cannot be read or written is refused with the cause', async () => {
    const { workspace, run, read } = localSandbox();
    await run('mkdir folder; mkfifo fifo; touch file locked; chmod 0 locked; ln -s loop loop');
    const large = 'x'.repeat(2_000_000);

    await expect(read('missing')).rejects.toThrow('Cannot read missing: there is no such file.');
    await expect(read('folder')).rejects.toThrow('Cannot read folder: it is a folder.');
    await expect(read('fifo')).rejects.toThrow('Cannot read fifo: it is not a regular file.');
    await expect(read('locked')).rejects.toThrow('Cannot read locked: Permission denied.');
    await expect(read('loop')).rejects.toThrow('Cannot read loop');
    await expect(read('a\0b')).rejects.toThrow('NUL');
    for (const content of ['', large]) {
      await expect(workspace.write('', content)).rejects.toThrow('it is a folder.');
      await expect(workspace.write('fifo', content)).rejects.toThrow('Cannot write fifo: it is not a regular file.');
      await expect(workspace.write('locked', content)).rejects.toThrow('Cannot write locked: it is read-only.');
      await expect(workspace.write('file/a/b', content)).rejects.toThrow('Cannot write file/a/b: Not a directory.');
    }
  });

  test('a reader that stops early leaves no process', async () => {
    const { workspace, run, home } = localSandbox();
    await run('truncate -s 1G huge');
    for await (const _ of workspace.read('huge')) break;
    await expect.poll(() => withoutHelpers(processesOf(home))).toEqual([]);
  });

  test('an inspection gives its status and both streams, is cut at its limit and ends when aborted', async () => {
    const { workspace, home } = localSandbox();
    const inspect = (script, options) => workspace.inspect(['sh', '-c', script], { signal, maxBytes: 10, ...options });

    expect(await inspect('echo 1; echo oops >&2; exit 3')).toEqual({
      exitCode: 3,
      stdout: '1\n',
      bytes: Buffer.from('1\n'),
      stderr: 'oops\n',
      truncated: false,
    });
    expect(await inspect('yes')).toMatchObject({ stdout: 'y\n'.repeat(5), truncated: true });
    await expect(inspect('sleep 600', { signal: AbortSignal.timeout(200) })).rejects.toThrow('timeout');
    await expect.poll(() => withoutHelpers(processesOf(home))).toEqual([]);
  });
}
