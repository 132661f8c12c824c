import { code } from '../../client/markdown.ts';
import type { Command } from './command.ts';

export const permissions: Command = {
  name: 'permissions',
  description: 'See or take back what you always allow here',
  takesArgument: true,
  isRare: true,
  async run({ change: { db }, chat, person }, argument) {
    const mine = { chatId: chat.id, personId: person.id };
    if (argument === 'reset') {
      await db
        .deleteFrom('grants')
        .where((eb) => eb.and(mine))
        .execute();
      return 'I will ask you again each time.';
    }
    const grants = await db
      .selectFrom('grants')
      .select('rule')
      .where((eb) => eb.and(mine))
      .orderBy('rule')
      .execute();
    if (grants.length === 0) return 'You have not chosen “Always” for anything in this chat.';
    return {
      text: ['These no longer ask you in this chat:', ...grants.map(({ rule }) => `- ${code(rule, 200)}`)].join('\n'),
      buttons: [{ label: 'Ask me again', data: '/permissions reset' }],
    };
  },
};
