/** A conda channel for a real micromamba. Its packages hold the shell scripts that they are given. */
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

type Package = { name: string; version: string; programs?: Record<string, string> };

function pack({ name, version, programs = {} }: Package) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'holdfast-conda-'));
  const index = { name, version, build: '0', build_number: 0, depends: [], subdir: 'noarch', noarch: 'generic' };
  const files = Object.entries(programs).map(([program, script]) => [`bin/${program}`, `#!/bin/sh\n${script}\n`]);
  const paths = files.map(([_path, text]) => ({
    _path,
    path_type: 'hardlink',
    sha256: hash('sha256', text),
    size_in_bytes: text.length,
  }));
  for (const part of ['bin', 'info']) mkdirSync(join(folder.path, part));
  for (const [path, text] of files) writeFileSync(join(folder.path, path), text, { mode: 0o755 });
  writeFileSync(join(folder.path, 'info/index.json'), JSON.stringify(index));
  writeFileSync(join(folder.path, 'info/paths.json'), JSON.stringify({ paths, paths_version: 1 }));

  const script = `import sys, tarfile\nwith tarfile.open(fileobj=sys.stdout.buffer, mode="w|bz2") as t: t.add("info"); t.add("bin")`;
  const bytes = execFileSync('python3', ['-c', script], { cwd: folder.path });
  const record = { ...index, size: bytes.length, sha256: hash('sha256', bytes), md5: hash('md5', bytes) };
  return { file: `${name}-${version}-0.tar.bz2`, bytes, record };
}

export async function startChannel() {
  const channel = {
    url: '',
    packages: [] as ReturnType<typeof pack>[],
    downloads: [] as string[],
    /** Downloads wait for this. */
    gate: Promise.resolve() as Promise<unknown>,
    offers: (...packages: Package[]) => void channel.packages.push(...packages.map(pack)),
    close: () => void server.close().closeAllConnections(),
  };
  const server = createServer(async ({ url }, response) => {
    const [, subdir, file] = /^\/conda-forge\/([\w-]+)\/([^/]+)$/.exec(url) ?? [];
    const here = subdir === 'noarch' ? channel.packages : [];
    const packages = Object.fromEntries(here.map(({ file, record }) => [file, record]));
    if (file === 'repodata.json') return response.end(JSON.stringify({ info: { subdir }, packages }));
    const wanted = here.find((each) => each.file === file);
    if (!wanted) return response.writeHead(404).end();
    channel.downloads.push(file);
    await channel.gate;
    return response.end(wanted.bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  channel.url = `http://127.0.0.1:${server.address().port}`;
  return channel;
}
