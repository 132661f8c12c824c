// People's own mail and calendar accounts. Every process keeps up with which there are.
import { hasRole } from '../access/may.ts';
import type { AccountKind } from '../contracts/linked.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Guard } from '../network/guard.ts';
import type { Secrets } from '../secrets/masking.ts';
import type { Announcements } from '../store/announcements.ts';
import type { Store } from '../store/database.ts';
import { findAccounts, type Login } from './accounts.ts';
import { hostsOf, secretsOf } from './addresses.ts';

const RETRY_MS = 1000;

/** Connects and signs in. It returns a sentence on what it found, or throws a `Problem` with the cause. */
export type Trial<Kind extends AccountKind> = (
  login: Login<Kind>,
  guard: Guard,
  signal: AbortSignal,
) => Promise<string>;

export interface Linked {
  /** Whether anybody has such an account. It asks no database. */
  has(kind: AccountKind): boolean;
  /** For every connection that is made for this account. An admin's may name a private host. */
  guardFor(login: Login): Guard;
  /** For the process that has just changed an account, so that it need not wait to hear of that. */
  refresh(): Promise<void>;
  close(): Promise<void>;
}

interface LinkedParts {
  db: Store;
  announcements: Announcements;
  secrets: Pick<Secrets, 'add'>;
  guard: Guard;
  log: Logger;
}

/** By the time that it resolves, the masker knows the secrets of the admins' accounts. */
export async function openLinked({ db, announcements, secrets, guard, log }: LinkedParts): Promise<Linked> {
  const closing = new AbortController();
  let kinds = new Set<AccountKind>();
  let latest = Promise.resolve();

  async function read(): Promise<void> {
    const accounts = await findAccounts(db);
    // Anyone else could have a phrase of their choice masked in all chats, by making it their own server's password.
    const ofAdmins = accounts.filter(({ role }) => hasRole(role, 'admin'));
    for (const secret of ofAdmins.flatMap(secretsOf)) secrets.add(secret);
    kinds = new Set(accounts.map(({ kind }) => kind));
  }

  /** In turn, so that an older reading never replaces a newer. */
  function refresh(): Promise<void> {
    latest = latest.then(read, read);
    return latest;
  }

  function catchUp(): void {
    if (closing.signal.aborted) return;
    refresh().catch((error: unknown) => {
      log.debug({ err: error }, 'Could not read the linked accounts');
      setTimeout(catchUp, RETRY_MS).unref();
    });
  }

  announcements.subscribe(({ topic }) => (topic === 'accounts' || topic === 'connected') && catchUp(), closing.signal);
  await refresh();

  return {
    has: (kind) => kinds.has(kind),
    guardFor(login) {
      const trusted = hasRole(login.role, 'admin') ? hostsOf(login) : [];
      return async (url, signal) => (trusted.includes(url.hostname) ? undefined : guard(url, signal));
    },
    refresh,
    async close() {
      closing.abort();
      await Promise.allSettled([latest]);
    },
  };
}
