import { MASK } from '../../config/fields.ts';
import type { LinkedAccountView } from '../../contracts/api/linked.ts';
import { Problem } from '../../contracts/problem.ts';
import {
  type Account,
  assureRoomFor,
  deleteAccount,
  findAccounts,
  insertAccount,
  type Login,
} from '../../linked/accounts.ts';
import { hostsOf, secretsOf } from '../../linked/addresses.ts';
import type { Guard } from '../../network/guard.ts';
import { isWorthMasking } from '../../secrets/masking.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import { type Router, whenLeft } from '../router.ts';

/** Each kind's `Trial`, which is loaded with its libraries only now. */
async function tryOut(login: Login, guard: Guard, signal: AbortSignal): Promise<string> {
  switch (login.kind) {
    case 'calendar':
      return (await import('../../calendar/trial.ts')).tryCalendar(login, guard, signal);
    case 'mail':
      return (await import('../../mail/index.ts')).tryMail(login, guard, signal);
  }
}

function toView(account: Account): LinkedAccountView {
  const { secret: _, createdAt, ...shown } = account;
  return { ...shown, hosts: hostsOf(account), createdAt: createdAt.toISOString() };
}

/** Nobody reaches another's accounts, not even an admin. */
export function linkedRoutes(route: Router, { db, tasks, linked }: ApiParts): void {
  const own = async (personId: string, id: string) => found((await findAccounts(db, { personId, id }))[0], 'account');

  /** A server's refusal may quote what it was sent, and the masker knows only of accounts that are stored. */
  function tried(login: Login, signal: AbortSignal): Promise<string> {
    return tryOut(login, linked.guardFor(login), signal).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      const secrets = secretsOf(login).filter(isWorthMasking);
      const message = secrets.reduce((text, secret) => text.replaceAll(secret, MASK), error.message);
      throw new Problem(message, { field: error.field });
    });
  }

  route('GET /account/linked', async ({ person }) => (await findAccounts(db, { personId: person.id })).map(toView));

  route('POST /account/linked', async ({ person, body, reply }) => {
    const login = { ...body, role: person.role };
    await assureRoomFor(db, person.id, login);
    const found = await tried(login, whenLeft(reply));
    const account = await tasks.transact(person, (change) => insertAccount(change, person.id, login));
    await linked.refresh();
    return { account: toView(account), found };
  });

  route('POST /account/linked/:id/trial', async ({ person, params, reply }) => ({
    found: await tried(await own(person.id, params.id), whenLeft(reply)),
  }));

  route('DELETE /account/linked/:id', async ({ person, params }) => {
    const { id } = await own(person.id, params.id);
    await tasks.transact(person, (change) => deleteAccount(change, id));
    await linked.refresh();
  });
}
