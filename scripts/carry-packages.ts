import { cpSync, existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';

/** The program loads these as they are: the first two read files beside themselves, and the rest are required late. */
export const UNBUNDLED = [
  'playwright-core',
  '@anthropic-ai/sandbox-runtime',
  'jschardet',
  'jsonc-parser',
  'unbash',
  'yaml',
];

const NOT_FOR_RUNNING = /\.([cm]?ts|map|md)$/;
const RUST_CPUS: Partial<Record<string, string>> = { x64: 'x86_64', arm64: 'aarch64' };

/** Temporal's bridge comes with its Rust sources, and with a binary for each of five platforms. */
const BRIDGE_PART = /\/core-bridge\/(sdk-core|releases\/[^/]+)$/;
const OUR_BINARY = `${RUST_CPUS[process.arch]}-${process.platform === 'darwin' ? 'apple-darwin' : 'unknown-linux-gnu'}`;

function isNeeded(path: string): boolean {
  if (BRIDGE_PART.test(path)) return basename(path) === OUR_BINARY;
  return basename(path) !== 'node_modules' && !NOT_FOR_RUNNING.test(path);
}

/**
 * Copies what the bundled program still reads of node_modules, so that the build runs without it.
 * `read` are the packages whose bundled code looks for files of its own.
 */
export function carryPackages(checkout: string, read: Iterable<string>, target: string): void {
  const modules = realpathSync(join(checkout, 'node_modules'));

  const whole = new Set(UNBUNDLED.map((name) => join(modules, name)));
  for (const folder of whole) {
    const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    for (const name of Object.keys(dependencies)) whole.add(findPackage(name, folder));
  }

  for (const folder of [...whole, ...read]) {
    cpSync(folder, join(target, relative(modules, folder)), { recursive: true, filter: isNeeded });
  }
}

function findPackage(name: string, from: string): string {
  const folder = join(from, 'node_modules', name);
  if (existsSync(folder)) return folder;
  if (dirname(from) === from) throw new Error(`The package ${name} is not installed.`);
  return findPackage(name, dirname(from));
}
