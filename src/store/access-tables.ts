import type { Generated } from 'kysely';
import type { BotPolicy, Role } from '../contracts/access.ts';
import type { AccountKind, Service } from '../contracts/linked.ts';
import type { AuditEntry, RecordKind } from '../contracts/records.ts';
import type { Json, OptionalJson } from './columns.ts';

export interface AccessTables {
  people: {
    id: string;
    name: string;
    role: Role;
    isOwner: Generated<boolean>;
    disabled: Generated<boolean>;
    login: string | null;
    passwordHash: string | null;
    /** The account that someone known only from a messenger turned out to have. */
    successorId: string | null;
    timeZone: string | null;
    createdAt: Generated<Date>;
  };
  /** It is let in if it is `admitted` by an allow-list, or `linked` to an account by a code. */
  identities: { channel: string; externalId: string; personId: string; admitted: boolean; linked: Generated<boolean> };
  keys: {
    id: string;
    kind: 'session' | 'token' | 'invitation' | 'link';
    hash: string;
    /** Null in an invitation for someone new, who gets `role`. */
    personId: string | null;
    role: Role | null;
    /** Of an invitation for someone new. */
    madeBy: string | null;
    name: string | null;
    createdAt: Generated<Date>;
    lastUsedAt: Date | null;
    expiresAt: Date | null;
  };
  /** What the settings say of each bot, where every process and every query can see it. */
  bots: {
    name: string;
    platform: string;
    policy: Json<BotPolicy>;
    lastError: string | null;
    lastErrorAt: Date | null;
  };
  /** Each bot's allow-list. */
  botUsers: { bot: string; externalId: string };
  records: {
    kind: RecordKind;
    key: string;
    chatId: string | null;
    value: Json<unknown>;
    /** Null for what Holdfast only took note of. */
    setBy: string | null;
    /** In a chat's `tools`: those that an admin switched on. */
    granted: OptionalJson<string[]>;
  };
  audit: {
    id: Generated<number>;
    at: Generated<Date>;
    personId: string;
    kind: AuditEntry['kind'];
    key: string;
    chatId: string | null;
    via: string;
    before: Json<unknown>;
    after: Json<unknown>;
    undoes: number | null;
  };
  /** Permission rules that no longer ask this person in this chat. */
  grants: { chatId: string; personId: string; rule: string; givenBy: string };
  linkedAccounts: {
    id: string;
    personId: string;
    kind: AccountKind;
    name: string;
    details: Json<Service['details']>;
    /** A password, or a shared calendar's address. */
    secret: string;
    createdAt: Generated<Date>;
  };
}
