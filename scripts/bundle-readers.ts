import { globSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

/** Each is one file that needs only Node, since it runs in the sandbox. Returns their contents by name. */
export async function bundleReaders(checkout: string): Promise<Map<string, Uint8Array>> {
  const { outputFiles } = await build({
    absWorkingDir: checkout,
    entryPoints: globSync('src/tools/media/readers/*.ts', { cwd: checkout }),
    entryNames: 'read-[name]',
    outdir: 'dist',
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node24',
    minify: true,
    legalComments: 'none',
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire('/');" },
  });
  return new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
}
