// Named agents: agents/<name>/AGENT.md in the home folder. They are read at each use, so an edit needs no restart.
import { globSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { Briefer } from '../contracts/briefing.ts';
import { Problem } from '../contracts/problem.ts';
import { readFrontMatter } from './front-matter.ts';
import { VERIFIER } from './verifier.ts';

const MAX_BYTES = 100_000;

export interface NamedAgent {
  name: string;
  description: string;
  persona: string;
  model?: string;
  /** Undefined means all of its parent's. */
  tools?: string[];
}

const Fields = z.object({
  description: z.string().trim().default(''),
  model: z.string().trim().optional(),
  tools: z.union([z.array(z.string()), z.string().transform((list) => list.split(/[\s,]+/))]).default([]),
});

async function readAgent(name: string, path: string): Promise<NamedAgent> {
  if (statSync(path).size > MAX_BYTES) throw new Problem(`It is larger than ${MAX_BYTES / 1000} KB.`);
  const { fields, body } = await readFrontMatter(readFileSync(path));
  const parsed = Fields.safeParse(fields);
  if (!parsed.success) throw new Problem(z.prettifyError(parsed.error));

  const { description, model } = parsed.data;
  const tools = parsed.data.tools.filter(Boolean).map((tool) => tool.trim());
  return {
    name,
    description,
    persona: body,
    model: (model !== 'inherit' && model) || undefined,
    tools: tools.length ? tools : undefined,
  };
}

export type Agents = ReturnType<typeof openAgents>;

export function openAgents(home: string) {
  function paths(): Map<string, string> {
    const found = globSync('*/[Aa][Gg][Ee][Nn][Tt].[Mm][Dd]', { cwd: join(home, 'agents') }).sort();
    return new Map(found.map((path) => [basename(dirname(path)).toLowerCase(), join(home, 'agents', path)]));
  }

  const names = () => [...new Set([...paths().keys(), VERIFIER.name])];

  /** Throws a `Problem` for one that does not exist or cannot be read. */
  async function find(typed: string): Promise<NamedAgent> {
    const name = typed.toLowerCase();
    const path = paths().get(name);
    if (!path && name === VERIFIER.name) return VERIFIER;
    if (!path) throw new Problem(`There is no agent "${typed}". The agents are: ${names().join(', ')}.`);
    return readAgent(name, path).catch((error: Error) => {
      throw new Problem(`agents/${name}/AGENT.md cannot be used. ${error.message}`);
    });
  }

  const brief: Briefer = async ({ isSubAgent }): Promise<Record<string, string>> => {
    if (isSubAgent) return {};
    const lines = names().map(async (name) => {
      const about = await find(name).then(
        ({ description }) => description,
        ({ message }: Error) => message,
      );
      return `- ${name}: ${about.replace(/\s+/g, ' ').slice(0, 300)}`;
    });
    return { 'list of agents': ['# Agents for invoke_agent', ...(await Promise.all(lines))].join('\n') };
  };

  return { names, find, brief };
}
