// Mails as they lie in a folder.

import type { FetchMessageObject, MailboxObject, MessageStructureObject } from 'imapflow';
import { maskerOfLogins } from '../linked/addresses.ts';
import { examine } from './folders.ts';
import { assureCurrent, isGone, type MailId } from './ids.ts';
import type { Imap } from './imap.ts';
import type { MailLogin } from './line.ts';
import { type Message, parseMessage } from './parse.ts';

const FACTS = { uid: true, flags: true, internalDate: true, size: true, bodyStructure: true };

export interface Mail extends Message {
  id: MailId;
  arrivedAt: Date;
  flags: Set<string>;
  sizeBytes: number;
  hasAttachments: boolean;
  /** As much as was fetched. */
  source: Buffer;
}

function holdsFile({ disposition, dispositionParameters, childNodes = [] }: MessageStructureObject): boolean {
  return disposition === 'attachment' || Boolean(dispositionParameters?.filename) || childNodes.some(holdsFile);
}

async function mailOf(login: MailLogin, folder: MailboxObject, found: FetchMessageObject): Promise<Mail> {
  const { uid, flags = new Set(), size = 0, internalDate = 0, bodyStructure } = found;
  const source = found.source ?? found.headers ?? Buffer.alloc(0);
  const message = await parseMessage(source, login.details);
  const mask = maskerOfLogins(login);
  return {
    ...message,
    subject: mask(message.subject),
    text: mask(message.text),
    id: { account: login.name, folder: folder.path, uidValidity: String(folder.uidValidity), uid },
    arrivedAt: new Date(new Date(internalDate).getTime() || Date.now()),
    flags,
    sizeBytes: size,
    hasAttachments: bodyStructure !== undefined && holdsFile(bodyStructure),
    source,
  };
}

/** With no text or attachments. `folder` must be the open one. */
export async function fetchHeads(imap: Imap, login: MailLogin, folder: MailboxObject, uids: number[]): Promise<Mail[]> {
  if (uids.length === 0) return [];
  const found = await imap.fetchAll(uids, { ...FACTS, headers: true }, { uid: true });
  // A server also tells, unasked, of flags that another program has changed.
  return Promise.all(found.filter(({ headers }) => headers).map((one) => mailOf(login, folder, one)));
}

/** Its first `maxBytes`, or undefined if it has gone. `folder` must be the open one. */
export async function fetchBody(imap: Imap, login: MailLogin, folder: MailboxObject, uid: number, maxBytes: number) {
  const found = await imap.fetchAll([uid], { ...FACTS, source: { maxLength: maxBytes } }, { uid: true });
  const whole = found.find(({ source }) => source);
  return whole && mailOf(login, folder, whole);
}

/** `bytesOf` says how much of its body to fetch, if any. */
export async function fetchMail(imap: Imap, login: MailLogin, id: MailId, bytesOf?: (head: Mail) => number) {
  const folder = await examine(imap, id.folder).catch((error) => {
    throw error.mailboxMissing ? isGone(id) : error;
  });
  assureCurrent(id, folder);
  const [head] = await fetchHeads(imap, login, folder, [id.uid]);
  const mail = head && bytesOf ? await fetchBody(imap, login, folder, id.uid, bytesOf(head)) : head;
  if (!mail) throw isGone(id);
  return mail;
}
