import { messageOfProblem } from '../../contracts/problem.ts';
import type { CallResult } from '../../contracts/transcript.ts';
import { messageIdOf } from '../../mail/ids.ts';
import type { Imap } from '../../mail/imap.ts';
import { isAutomatic } from '../../mail/loops.ts';
import type { Fate } from '../../mail/send.ts';
import { defineTool, failure, unknownOutcome } from '../tool.ts';
import { loadMail, loginFor, type MailParts, whileThereIsMail } from './desk.ts';
import { accountOf, assureSendable, describeLetter, letterOf, ofLetters } from './letter.ts';
import { assureAsShown, fingerprintsOf, noteShown } from './shown.ts';

const PREVIEW_MS = 60_000;

function report(fate: Fate, messageId?: string): CallResult {
  const mail = messageId ? `The mail ${messageId}` : 'The mail';
  switch (fate.kind) {
    case 'not sent':
      return failure(`${mail} was not sent. ${fate.cause}`);
    case 'unknown':
      return unknownOutcome(
        `${mail} may or may not have been sent: its fate is unknown. ${fate.cause} Tell the user, and do not send it again unless they say so.`,
      );
    case 'sent': {
      const sentences = [
        `${mail} was sent.`,
        fate.refused?.length &&
          `But the server refused these recipients, who do not get it: ${fate.refused.join(', ')}.`,
        fate.whyNoCopy && `There may be no copy in Sent. ${fate.whyNoCopy}`,
        messageId && 'To sleep until it is answered, give wait that Message-ID as its event.',
      ];
      return { ok: true, text: sentences.filter(Boolean).join(' ') };
    }
  }
}

export function mailSend(parts: MailParts) {
  return defineTool({
    ...whileThereIsMail(parts),
    ...ofLetters,
    name: 'mail_send',
    look: { icon: 'send', verb: 'Send mail', noun: 'mail', sends: true },
    description: "Send a mail (email) from the user's own account. They are shown all of it and asked first.",
    // A second run finds out what became of the first.
    effect: 'idempotent',
    alone: true,
    asks: true,
    topLevel: true,
    timeoutMs: 900_000,
    async preview(args, chat, call) {
      const login = await loginFor(parts, chat, call, accountOf(args));
      const writer = { callId: call.id, login, workspace: parts.sandbox.workspace(call.chatId) };
      const { words, fingerprints } = chat.outside(`preview ${call.id}`, async () => {
        const { withImap } = await loadMail();
        const letter = await withImap(login, AbortSignal.timeout(PREVIEW_MS), (imap) => letterOf(imap, args, writer));
        const words = await describeLetter(assureSendable(letter), args.attachments);
        return { words, fingerprints: fingerprintsOf(letter) };
      });
      await noteShown(chat, call.id, fingerprints);
      return words;
    },
    async run(args, { call, tasks, workspace, signal }) {
      const { sendOnce, recordedFate } = await loadMail();
      const login = await loginFor(parts, tasks, call, accountOf(args)).catch(messageOfProblem);
      // The account can have gone since an earlier attempt.
      if (typeof login === 'string')
        return report((await recordedFate(tasks, call.id)) ?? { kind: 'not sent', cause: login });

      const messageId = messageIdOf(call.id, login.details.address);
      const write = async (imap: Imap) => {
        const writer = { callId: call.id, login, workspace, isAutomatic: await isAutomatic(tasks, call) };
        const letter = assureSendable(await letterOf(imap, args, writer));
        await assureAsShown(tasks, call.id, letter);
        return letter;
      };
      return report(await sendOnce({ store: tasks, callId: call.id, login, messageId, write, signal }), messageId);
    },
  });
}
