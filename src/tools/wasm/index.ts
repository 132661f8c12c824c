// The home's wasm/ folder: NAME.wasm is a tool, and NAME.json describes it.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { versionOf } from '../../config/file-version.ts';
import { fitTo, readJson } from '../../config/json-file.ts';
import type { Logger } from '../../contracts/logger.ts';
import { Problem } from '../../contracts/problem.ts';
import { checkedBy, JsonSchema, ToolName } from '../foreign-schema.ts';
import { defineTool, type Family, type Tool } from '../tool.ts';
import { runModule } from './run.ts';

const Description = z.strictObject({
  description: z.string('Say what the tool does.').min(1),
  parameters: JsonSchema.default({}),
  timeoutSecs: z.number().positive().max(240).default(10),
  memoryMb: z.int().min(1).max(4096).default(64),
});

function toolAt(folder: string, name: string): Tool {
  const written = readJson(join(folder, `${name}.json`));
  if (written === undefined) throw new Problem(`Describe it in ${name}.json.`);
  const { description, parameters, ...caps } = fitTo(Description, written, `${name}.json`);
  return defineTool({
    name: fitTo(ToolName, name, 'Its name'),
    description,
    effect: 'read',
    ...checkedBy(parameters),
    run: (args, { signal }) => runModule(realpathSync(join(folder, `${name}.wasm`)), args, caps, signal),
  });
}

/** What it returns looks for changes at each call. A broken tool is named in the log and skipped. */
export function watchWasmTools(home: string, log: Logger): () => Family {
  const folder = join(home, 'wasm');
  const known = new Map<string, { version: string; tool?: Tool }>();

  function current(name: string): Tool | undefined {
    const version = versionOf(join(folder, `${name}.json`));
    if (known.get(name)?.version === version) return known.get(name)?.tool;
    known.set(name, { version });
    try {
      known.set(name, { version, tool: toolAt(folder, name) });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      log.error(`The WebAssembly tool ${name} is skipped. ${error.message}`);
    }
    return known.get(name)?.tool;
  }

  return () => {
    const modules = existsSync(folder) ? readdirSync(folder).filter((file) => /^[^.].*\.wasm$/.test(file)) : [];
    return { name: 'WebAssembly', rest: modules.flatMap((file) => current(basename(file, '.wasm')) ?? []) };
  };
}
