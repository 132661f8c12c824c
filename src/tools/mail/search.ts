import { z } from 'zod';
import { zoneOf } from '../../reminders/users-zone.ts';
import { count } from '../../text/wording.ts';
import { asReadFromAccount } from '../account-read.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool } from '../tool.ts';
import { AccountName, loadMail, loginFor, type MailParts, whileThereIsMail } from './desk.ts';

const MAX_WORDS = 8;
const Term = z
  .string()
  .trim()
  .max(200)
  .regex(/^\P{Cc}*$/u, 'Give it on one line.')
  .optional();

/** What stands in quotes stays together. */
const wordsIn = (text = '') => Array.from(text.matchAll(/"([^"]+)"|[^\s"]+/g), ([word, phrase]) => phrase ?? word);

export function mailSearch(parts: MailParts) {
  return defineTool({
    ...whileThereIsMail(parts),
    name: 'mail_search',
    look: { icon: 'search', verb: 'Search mail', noun: 'mail search' },
    description: "List the newest mails in the user's own mail account (email) that match all that is given.",
    effect: 'read',
    bringsOutside: true,
    input: z.object({
      text: Term.refine((text) => wordsIn(text).length <= MAX_WORDS, `Give at most ${MAX_WORDS} words.`).describe(
        'Plain words or "phrases", with no operators.',
      ),
      from: Term,
      to: Term,
      subject: Term,
      since: z.iso.date().optional(),
      before: z.iso.date().optional(),
      unread: z.boolean().optional(),
      flagged: z.boolean().optional(),
      folder: Term.describe('inbox by default. Or all, sent, archive, drafts, junk, trash, or a name.'),
      limit: z.int().min(1).max(100).default(20),
      account: AccountName,
    }),
    subject: ({ text, from, subject, folder }) => [text, from, subject].filter(Boolean).join(', ') || folder || 'inbox',
    async run({ text, unread, flagged, folder, limit, account, ...terms }, { call, tasks, signal }) {
      const login = await loginFor(parts, tasks, call, account);
      const { withImap, searchMail, listEntry, describeFolders } = await loadMail();
      const given = Object.fromEntries(Object.entries(terms).filter(([, term]) => term));
      // Models fill in `false` for what they do not care about.
      const criteria = { ...given, ...(unread && { seen: false }), ...(flagged && { flagged }) };
      const query = { words: wordsIn(text), criteria, folder: folder || 'inbox', limit };
      const { mails, total, folders } = await withImap(login, signal, (imap) => searchMail(imap, login, query));

      const zone = await zoneOf(tasks, call.personId);
      const place = `${query.folder} of ${login.details.address}`;
      const rest = total > mails.length ? ` These are the newest ${mails.length}; narrow the search for others.` : '';
      const lines = [
        `Found ${count(total, 'mail')} in ${place}.${rest}`,
        total > 0 && asOutsideData(mails.map((mail) => listEntry(mail, zone)).join('\n')),
        `Folders: ${describeFolders(folders)}.`,
      ];
      return asReadFromAccount(lines.filter(Boolean).join('\n'));
    },
  });
}
