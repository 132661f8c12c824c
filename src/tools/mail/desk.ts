// What all mail tools share.
import { z } from 'zod';
import type { Settings } from '../../config/settings.ts';
import { type Asker, accountFor } from '../../linked/access.ts';
import type { Linked } from '../../linked/index.ts';
import type { MailLogin } from '../../mail/line.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { Store } from '../../store/store.ts';

export interface MailParts {
  linked: Linked;
  sandbox: Sandbox;
  settings(): Settings;
}

export const loadMail = () => import('../../mail/index.ts');

export const AccountName = z.string().optional().describe("The account's name, if the user has several.");

export const whileThereIsMail = ({ linked }: MailParts) => ({
  available: () => linked.has('mail'),
  turnedOnBy: "a mail account, which each person adds on the web app's Account page",
});

export async function loginFor(
  { linked }: MailParts,
  store: Store,
  call: Asker,
  name: string | undefined,
): Promise<MailLogin> {
  const account = await accountFor(store, call, 'mail', name);
  return { ...account, guard: linked.guardFor(account) };
}
