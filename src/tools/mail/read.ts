import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { z } from 'zod';
import type { Mail } from '../../mail/fetch.ts';
import { readId, spellId } from '../../mail/ids.ts';
import { zoneOf } from '../../reminders/users-zone.ts';
import type { Workspace } from '../../sandbox/sandbox.ts';
import { uploadPath } from '../../sandbox/upload-path.ts';
import { asReadFromAccount } from '../account-read.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool } from '../tool.ts';
import { loadMail, loginFor, type MailParts, whileThereIsMail } from './desk.ts';

const MAX_MAIL_MB = 50;
const START_BYTES = 2 ** 20;
const MAX_ATTACHMENTS = 50;

const isTooLarge = ({ sizeBytes }: Mail) => sizeBytes > MAX_MAIL_MB * 2 ** 20;

/** Each mail has a folder of its own, and a name that it uses twice gets a further one. */
async function saveAttachments(workspace: Workspace, mail: Mail): Promise<string[]> {
  if (isTooLarge(mail)) return [`The mail is over ${MAX_MAIL_MB} MB. This is its start, and no attachment was saved.`];

  const folder = `mail-${createHash('sha256').update(spellId(mail.id)).digest('hex').slice(0, 10)}`;
  const taken = new Set<string>();
  const lines: string[] = [];
  for (const [index, { name, content }] of mail.attachments.slice(0, MAX_ATTACHMENTS).entries()) {
    const wanted = uploadPath(folder, name);
    const path = taken.has(wanted.toLowerCase()) ? uploadPath(`${folder}-${index + 1}`, name) : wanted;
    taken.add(path.toLowerCase());
    await workspace.write(path, Readable.from([content]));
    lines.push(`Attachment: /workspace/${path} (${content.length} bytes)`);
  }
  const more = mail.attachments.length - MAX_ATTACHMENTS;
  return more > 0 ? [...lines, `${more} more attachments were not saved.`] : lines;
}

export function mailRead(parts: MailParts) {
  return defineTool({
    ...whileThereIsMail(parts),
    name: 'mail_read',
    look: { icon: 'file', verb: 'Read mail', noun: 'mail' },
    description: 'Read one mail (email), and save its attachments in the workspace. It stays unread for the user.',
    effect: 'read',
    bringsOutside: true,
    input: z.object({ id: z.string().describe('As mail_search lists it.') }),
    subject: ({ id }) => id,
    async run({ id: typed }, { call, tasks, workspace, signal }) {
      const id = readId(typed);
      const login = await loginFor(parts, tasks, call, id.account);
      const { withImap, fetchMail, describeHead } = await loadMail();
      const bytesOf = (head: Mail) => (isTooLarge(head) ? START_BYTES : MAX_MAIL_MB * 2 ** 20);
      const mail = await withImap(login, signal, (imap) => fetchMail(imap, login, id, bytesOf));

      const head = describeHead(mail, await zoneOf(tasks, call.personId));
      const lines = [head, ...(await saveAttachments(workspace, mail)), '', mail.text || '(no text)'];
      return asReadFromAccount(asOutsideData(lines.join('\n')));
    },
  });
}
