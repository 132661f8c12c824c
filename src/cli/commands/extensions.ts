import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { extensionsFolder, installedPackages, manifestIn } from '../../extensions/find.ts';
import { type Extension, loadExtensions } from '../../extensions/load.ts';
import { CliError } from '../errors.ts';
import type { Install } from '../install.ts';

const RESTART = 'It takes effect when Holdfast next starts.';

function npm(home: string, verb: 'install' | 'uninstall', spec: string): void {
  const folder = extensionsFolder(home);
  mkdirSync(folder, { recursive: true });
  const flags = ['--prefix', folder, '--save-exact', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  const { status } = spawnSync('npm', [verb, ...flags, '--', spec], { stdio: ['ignore', 'ignore', 'inherit'] });
  if (status !== 0) throw new CliError(`npm could not ${verb} ${spec}.`);
}

function describe({ manifest, tools, commands, listeners, messengers, routes, services }: Extension): string {
  const adds = [
    ...tools.map(({ name }) => `tool ${name}`),
    ...commands.map(({ name }) => `command /${name}`),
    ...listeners.map(({ name }) => `hook ${name}`),
    ...routes.map(({ method, path }) => `route ${method} ${path}`),
    ...messengers.map(() => 'a channel'),
    ...services.map(() => 'a service'),
  ];
  return [[manifest.id, manifest.version].filter(Boolean).join(' '), ...adds].join('\n  ');
}

export async function listExtensions(install: Install): Promise<string> {
  const listing = (await loadExtensions(install)).map(describe).join('\n');
  return listing || `There are no extensions in ${extensionsFolder(install.home)}.`;
}

export function addExtension({ home }: Install, spec: string): string {
  const before = installedPackages(home);
  npm(home, 'install', spec);
  const name = installedPackages(home).find((installed) => !before.includes(installed));
  if (!name) return `Updated ${spec}. ${RESTART}`;
  try {
    return `Added ${manifestIn(join(extensionsFolder(home), 'node_modules', name)).id}. ${RESTART}`;
  } catch (error) {
    npm(home, 'uninstall', name);
    throw error;
  }
}

export function removeExtension({ home }: Install, name: string): string {
  if (!installedPackages(home).includes(name))
    throw new CliError(`No package ${name} is installed. To remove a local extension, delete its folder.`);
  npm(home, 'uninstall', name);
  return `Removed ${name}. ${RESTART}`;
}
