import { z } from 'zod';
import type { Upgrades } from '../../contracts/upgrades.ts';
import type { Knowledge } from '../../knowledge/index.ts';
import { defineTool, type Family } from '../tool.ts';
import { skillTool } from './skill.ts';
import { soulTools } from './soul.ts';
import { selfUpgrade } from './upgrade.ts';

const name = z.string().max(100);
const content = z.string();
const LASTING = { effect: 'idempotent', alone: true, topLevel: true, asks: true, needs: 'admin' } as const;

export function selfFamily({ soul, skills, agents }: Knowledge, upgrades: Upgrades): Family {
  const writeSkillFile = defineTool({
    ...LASTING,
    name: 'write_skill_file',
    description:
      'Create or replace a file of a skill for all chats. SKILL.md starts with front matter that has a description of when to use it.',
    input: z.object({ name, file: z.string().max(300).default('SKILL.md'), content }),
    subject: ({ name, file }) => `${name}/${file}`,
    async run({ name, file, content }) {
      await skills.shelf.write(name, content, file);
      return `Saved skills/${name}/${file}.`;
    },
  });

  const readAgentFile = defineTool({
    name: 'read_agent_file',
    description: "Read a named agent's AGENT.md.",
    effect: 'read',
    input: z.object({ name }),
    subject: ({ name }) => name,
    run: async ({ name }) => agents.shelf.read(name),
  });

  const writeAgentFile = defineTool({
    ...LASTING,
    name: 'write_agent_file',
    description:
      "Create or replace a named agent's AGENT.md: front matter with description, and optionally model and tools, then its instructions.",
    input: z.object({ name, content }),
    subject: ({ name }) => name,
    async run({ name, content }) {
      await agents.shelf.write(name, content);
      return `Saved agents/${name}/AGENT.md.`;
    },
  });

  return {
    name: 'Self',
    core: [skillTool(skills)],
    rest: [writeSkillFile, readAgentFile, writeAgentFile, ...soulTools(soul), selfUpgrade(upgrades)],
  };
}
