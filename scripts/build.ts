// Builds dist/: main.js with its chunks, workflows.js, the web app in ui/, the readers of documents, the
// scripts that the source finds beside itself, and what it reads of its packages. It runs with nothing else of the checkout
// but package.json and, to install kits, scripts/.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listProcesses } from '../src/system/processes.ts';
import { bundleApp } from './bundle-app.ts';
import { bundleProgram } from './bundle-program.ts';
import { bundleReaders } from './bundle-readers.ts';
import { carryPackages } from './carry-packages.ts';

const checkout = join(import.meta.dirname, '..');
const dist = join(checkout, 'dist');
const isChunk = (name: string) => name.endsWith('.chunk.js');

process.chdir(checkout);
mkdirSync(dist, { recursive: true });

const [{ files: program, packagesRead }] = await Promise.all([
  bundleProgram(checkout),
  buildWorkflows(),
  buildApp(),
  buildReaders(),
]);
buildPackages();
buildSnapshot();
for (const script of globSync('src/**/*.{py,sh}')) publish(basename(script), readFileSync(script));
// Chunks first, so that nothing imports a file that is not there yet.
for (const [name, contents] of program) if (isChunk(name)) publish(name, contents);
for (const [name, contents] of program) if (!isChunk(name)) publish(name, contents);
removeOldChunks();

/** A reader sees the old file or the new one, never a part. */
function publish(name: string, contents: string | Uint8Array): void {
  const draft = join(dist, '.draft');
  writeFileSync(draft, contents);
  renameSync(draft, join(dist, name));
}

/** Chunks are named by their content, and a running service may yet import those of the build that it started from. */
function removeOldChunks(): void {
  if (listProcesses().some(({ command }) => command.includes(join(dist, 'main.js')))) return;
  for (const name of readdirSync(dist)) {
    if (isChunk(name) && !program.has(name)) rmSync(join(dist, name));
  }
  rmSync(join(dist, 'compiled'), { recursive: true, force: true, maxRetries: 3 });
}

/** Of these sources, and of what builds them. */
function hashOf(...patterns: string[]): string {
  const inputs = globSync([...patterns, 'package-lock.json', 'scripts/build.ts'], { exclude: ['**/*.test.ts'] });
  const hash = createHash('sha256');
  for (const input of inputs.sort()) hash.update(`${input}\0`).update(readFileSync(input));
  return hash.digest('hex');
}

/**
 * Node's own releases start from a snapshot that has the built-in modules compiled. conda-forge's has none, so the
 * launcher gives it this one.
 */
function buildSnapshot(): void {
  const draft = join(dist, '.draft');
  // V8 takes compiled code only under the flags that it was compiled with.
  const flags = readFileSync('scripts/node-flags', 'utf8').trim().split(' ');
  const args = [...flags, '--snapshot-blob', draft, '--build-snapshot', 'scripts/node-snapshot.cjs'];
  execFileSync(process.execPath, args, { env: {} });
  publish('node.snapshot', readFileSync(draft));
}

/** Runs only when other packages, or other versions, are needed. */
function buildPackages(): void {
  const hash = [
    hashOf('scripts/carry-packages.ts'),
    ...[...packagesRead].map((folder) => basename(folder)).sort(),
  ].join();
  const target = join(dist, 'node_modules');
  const stamp = join(target, '.sources');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;

  rmSync(target, { recursive: true, force: true });
  carryPackages(checkout, packagesRead, target);
  writeFileSync(stamp, hash);
}

/** Runs only when what the app may import has changed. */
async function buildApp(): Promise<void> {
  const hash = hashOf('src/{ui,client}/**/*.*', 'vite.config.ts', 'scripts/bundle-app.ts');
  const stamp = join(dist, 'ui/.sources');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;

  const app = await bundleApp(checkout);
  const assets = join(dist, 'ui/assets');
  mkdirSync(assets, { recursive: true });
  rmSync(stamp, { force: true });
  for (const [path, contents] of app) if (path.startsWith('assets/')) publish(`ui/${path}`, contents);
  for (const [path, contents] of app) if (!path.startsWith('assets/')) publish(`ui/${path}`, contents);
  for (const name of readdirSync(assets)) if (!app.has(`assets/${name}`)) rmSync(join(assets, name));
  publish('ui/.sources', hash);
}

/** Runs only when what the readers may import has changed. */
async function buildReaders(): Promise<void> {
  const hash = hashOf('src/{tools/media/readers,mail,system}/**/*.*', 'scripts/bundle-readers.ts');
  const stamp = join(dist, '.readers');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;

  rmSync(stamp, { force: true });
  for (const [name, contents] of await bundleReaders(checkout)) publish(name, contents);
  publish('.readers', hash);
}

/** Temporal's bundler takes seconds, so it runs only when what workflows may import has changed. */
async function buildWorkflows(): Promise<void> {
  const stamp = `// Built from ${hashOf('src/{workflows,contracts}/**/*.ts')}`;
  const output = join(dist, 'workflows.js');
  if (existsSync(output) && readFileSync(output, 'utf8').includes(stamp)) return;

  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = join(checkout, 'src/workflows/index.ts');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // Our modules hold no state, so all runs can share one copy of them.
    preloadModules: [workflowsPath],
    logger: new DefaultLogger('WARN'),
  });
  // The worker insists on a source map, and holds a real one in memory several times over.
  const emptyMap = btoa(JSON.stringify({ version: 3, file: 'workflows.js', sources: [], names: [], mappings: '' }));
  const mapComment = '//# sourceMappingURL=data:';
  const bare = code.slice(0, code.lastIndexOf(mapComment));
  publish('workflows.js', `${bare}\n${stamp}\n${mapComment}application/json;base64,${emptyMap}\n`);
}
