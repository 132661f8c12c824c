import { recordsOf, variableOf } from '../access/records/index.ts';
import type { Briefer } from '../contracts/briefing.ts';
import type { Db } from '../store/database.ts';

const GROUP =
  '# This chat\nSeveral people write here. Each message starts with its time and then the name of its author, and all of them read your answers.';

/** What holds in one chat alone. */
export function briefChat(db: Db): Briefer {
  return async ({ chatId, isGroup, isSubAgent }) => {
    const { context, agents_md, secrets = [] } = await recordsOf(db, chatId);
    const variables = secrets.map((name) => `$${variableOf(name)}`).join(', ');
    return {
      ...(variables && {
        'list of secrets': `# Secrets\nCommands here have ${variables}. Use them by name, and never print or store them.`,
      }),
      ...(isGroup && !isSubAgent && { 'note on this group': GROUP }),
      ...(context && { 'topic context': `# What this topic is about\n${context}` }),
      ...(agents_md && { 'AGENTS.md of this chat': `# AGENTS.md of this chat\n${agents_md}` }),
    };
  };
}
