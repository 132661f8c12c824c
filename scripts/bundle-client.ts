/**
 * Rewrites what the package exports. Run it with `npm run client`. The result is committed, since npm would install
 * every package for a second time if a script had to build it.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const checkout = join(import.meta.dirname, '..');
export const CLIENT_FILE = join(checkout, 'src/client/bundled.js');

/** It runs in a browser as well as in Node. */
export function bundleClient(): string {
  const { outputFiles } = buildSync({
    absWorkingDir: checkout,
    entryPoints: ['src/client/index.ts'],
    bundle: true,
    format: 'esm',
    minify: true,
    keepNames: true,
    lineLimit: 200,
    write: false,
    banner: { js: '// Written by `npm run client`, from index.ts.' },
  });
  return outputFiles.map(({ text }) => text).join('');
}

if (import.meta.main) writeFileSync(CLIENT_FILE, bundleClient());
