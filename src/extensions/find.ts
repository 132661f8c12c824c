// The home's extensions/ folder: a subfolder for each local extension, and an npm project for the rest.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { fitTo, readJson } from '../config/json-file.ts';
import { Problem } from '../contracts/problem.ts';
import { JsonSchema } from '../tools/foreign-schema.ts';

const MANIFEST = 'holdfast.extension.json';

const Manifest = z.object({
  id: z.string().regex(/^(?!package)[a-z][a-z\d_-]*$/, 'Use small letters, digits, _ and -.'),
  name: z.string().optional(),
  version: z.string().optional(),
  description: z.string().optional(),
  main: z.string().default('index.js'),
  configSchema: JsonSchema.default({}),
});
export type Manifest = z.infer<typeof Manifest>;

const Project = z.object({ dependencies: z.record(z.string(), z.string()).default({}) }).prefault({});

export const extensionsFolder = (home: string) => join(home, 'extensions');

export function installedPackages(home: string): string[] {
  return Object.keys(
    fitTo(Project, readJson(join(extensionsFolder(home), 'package.json')), 'package.json').dependencies,
  );
}

export function foldersOfExtensions(home: string): string[] {
  const root = extensionsFolder(home);
  if (!existsSync(root)) return [];
  const local = readdirSync(root, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && !/^[._]|^node_modules$|\.json$/.test(entry.name))
    .map(({ name }) => join(root, name));
  return [...local.sort(), ...installedPackages(home).map((name) => join(root, 'node_modules', name))];
}

export function manifestIn(folder: string): Manifest {
  const written = readJson(join(folder, MANIFEST));
  if (written === undefined) throw new Problem(`${basename(folder)} has no ${MANIFEST}.`);
  return fitTo(Manifest, written, MANIFEST);
}
