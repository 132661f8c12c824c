// What a server offers. It is kept on disk, so that its tools are known without starting it.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Tool } from '@modelcontextprotocol/client';
import type { Definition } from './definition.ts';

export interface Catalog {
  tools: Tool[];
  instructions?: string;
  hasResources: boolean;
  hasPrompts: boolean;
}

export function catalogCache(home: string, definition: Definition) {
  const path = join(home, 'cache/mcp', `${hash('sha256', JSON.stringify(definition))}.json`);
  return {
    read: (): Catalog | undefined => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined),
    write(catalog: Catalog): void {
      const draft = `${path}.${crypto.randomUUID()}`;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draft, JSON.stringify(catalog), { flush: true });
      renameSync(draft, path);
    },
  };
}
