import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompress, gzip } from 'node:zlib';

/** Bundles the web app. Returns the contents of each file, and of its compressed copies, by its path. */
export async function bundleApp(checkout: string): Promise<Map<string, string | Uint8Array>> {
  // Whoever starts the build may have set another, which would bundle React's slow and large development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const built = await build({ configFile: join(checkout, 'vite.config.ts'), build: { write: false } });
  if (!('output' in built)) throw new Error('Vite gave no single bundle.');

  const files = built.output.map(async (file) => {
    const contents = file.type === 'chunk' ? file.code : file.source;
    return [
      [file.fileName, contents],
      [`${file.fileName}.br`, await promisify(brotliCompress)(contents)],
      [`${file.fileName}.gz`, await promisify(gzip)(contents, { level: 9 })],
    ] as const;
  });
  return new Map((await Promise.all(files)).flat());
}
