import { z } from 'zod';
import { hasRole } from '../../access/rights.ts';
import { SOUL_FILES, type SoulFileName } from '../../contracts/knowledge.ts';
import { Problem } from '../../contracts/problem.ts';
import { scopeOfTask } from '../../knowledge/memory/scope.ts';
import { KEPT_BACKUPS, type Soul, type SoulFile } from '../../knowledge/soul.ts';
import { defineTool, type Tool, type ToolContext } from '../tool.ts';

const file_name = z.enum(SOUL_FILES);
const CHANGING = { effect: 'once', alone: true, topLevel: true, asks: true } as const;

export function soulTools(soul: Soul): Tool[] {
  async function readable(name: SoulFileName, { call, tasks, rights }: ToolContext): Promise<SoulFile> {
    if (name === 'USER.md' && (await scopeOfTask(tasks.db, call.taskId, call.chatId)).of !== 'person') {
      throw new Problem('USER.md is private, and others share this chat.');
    }
    return soul.heardBy(name, call.personId, rights);
  }

  function writable(name: SoulFileName, context: ToolContext): Promise<SoulFile> {
    if (name !== 'USER.md' && !hasRole(context.rights.role, 'admin')) {
      throw new Problem(`${name} holds for everyone, so only an admin can change it.`);
    }
    return readable(name, context);
  }

  return [
    defineTool({
      name: 'read_soul_file',
      description: 'Read SOUL.md (who you are), USER.md (who the user is), AGENTS.md (how to work) or TOOLS.md.',
      effect: 'read',
      topLevel: true,
      input: z.object({ file_name }),
      subject: ({ file_name }) => file_name,
      run: async ({ file_name }, context) => soul.read(await readable(file_name, context)) || '[The file is empty.]',
    }),
    defineTool({
      ...CHANGING,
      name: 'update_soul_file',
      description:
        "Add to or replace a soul file, which is in every conversation's instructions. All but USER.md need an admin.",
      input: z.object({ file_name, mode: z.enum(['append', 'replace']), content: z.string() }),
      subject: ({ file_name }) => file_name,
      async run({ file_name, mode, content }, context) {
        soul[mode === 'append' ? 'append' : 'write'](await writable(file_name, context), content);
        return `Saved ${file_name}, and kept a backup.`;
      },
    }),
    defineTool({
      ...CHANGING,
      name: 'revert_soul_file',
      description: 'Bring back an earlier text of a soul file. Backup 1 is the latest.',
      input: z.object({ file_name, backup: z.int().min(1).max(KEPT_BACKUPS).default(1) }),
      subject: ({ file_name }) => file_name,
      async run({ file_name, backup }, context) {
        soul.revert(await writable(file_name, context), backup);
        return `Reverted ${file_name}. What it held is now backup 1.`;
      },
    }),
  ];
}
