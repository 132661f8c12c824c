import { expect, test } from 'vitest';
import { assureMayChangeChat } from './rights.ts';

test.each(['member', 'manager'] as const)('a %s may grant no secret, in any chat', async (role) => {
  const actor = { id: crypto.randomUUID(), role, via: 'web' };
  await expect(assureMayChangeChat(undefined, actor, 'secrets', crypto.randomUUID())).rejects.toThrow('Only an admin');
});
