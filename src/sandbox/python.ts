import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const LOAD = `import json, sys, types
for name, source in json.loads(sys.stdin.buffer.readline()):
    sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(sys.modules[name]))`;

/**
 * The sandbox sees none of Holdfast's files, so a program's modules come as the first line of its standard input. Each
 * may import those before it, and the last one is run. It is isolated, or Python would import from the workspace.
 */
export function pythonProgram(python: string, folder: string, modules: string[]): { argv: string[]; input: Buffer } {
  const sources = modules.map((name) => [name, readFileSync(join(folder, `${name}.py`), 'utf8')]);
  return { argv: [python, '-I', '-c', LOAD], input: Buffer.from(`${JSON.stringify(sources)}\n`) };
}
