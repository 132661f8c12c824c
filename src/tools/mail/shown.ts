// An approval can wait for days. Meanwhile a command can rewrite an attachment, and an account can be replaced.
import { hash } from 'node:crypto';
import { Problem } from '../../contracts/problem.ts';
import type { Letter } from '../../mail/compose.ts';
import { hasReceipt, isFirstTime } from '../../store/receipts.ts';
import type { Store } from '../../store/store.ts';
import { findCall } from '../../tasks/index.ts';

/** Of a part of a mail that its call's arguments do not fix. */
interface Fingerprint {
  what: string;
  receipt: `mail shown ${string}`;
}

export function fingerprintsOf({ from, attachments }: Letter): Fingerprint[] {
  const parts = [{ name: "The sender's address", content: from.address }, ...attachments];
  return parts.map(({ name, content }, place) => ({
    what: name,
    receipt: `mail shown ${place} ${hash('sha256', content)}`,
  }));
}

/** In the change that asks for the approval. */
export async function noteShown(store: Store, callId: string, fingerprints: Fingerprint[]): Promise<void> {
  for (const { receipt } of fingerprints) await isFirstTime(store, receipt, callId);
}

/** A mail that nobody was asked about is sent as it is now. */
export async function assureAsShown(store: Store, callId: string, letter: Letter): Promise<void> {
  if (!(await findCall(store, callId))?.askedBy) return;
  for (const { what, receipt } of fingerprintsOf(letter)) {
    if (!(await hasReceipt(store, receipt, callId)))
      throw new Problem(`${what} has changed since the user was shown the mail.`);
  }
}
