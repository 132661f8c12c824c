import { Readable } from 'node:stream';
import type { Attachment, Channel } from '../contracts/channel.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Db } from '../store/database.ts';
import { storeFile } from '../store/files.ts';
import { causeOf } from './kit/waiting.ts';

/** Copies attachments that will be gone before a busy task gets to them. One that fails is left for the task to try. */
export async function keepFiles(
  { db, channel, log }: { db: Db; channel: Channel; log: Logger },
  chatId: string,
  attachments: Attachment[],
): Promise<Attachment[]> {
  const kept: Attachment[] = [];
  for (const attachment of attachments) {
    const fetched = await channel
      .fetchAtOnce?.(attachment.ref)
      .catch((error: unknown) => log.warn({ chatId }, `A file could not be fetched yet: ${causeOf(error)}`));
    if (!fetched) {
      kept.push(attachment);
      continue;
    }
    const { name = attachment.name, bytes } = fetched;
    const file = await storeFile(db, { chatId, name, content: Readable.from([bytes]), maxBytes: bytes.length });
    kept.push({ ref: file.id, stored: true, name: file.name, sizeBytes: file.sizeBytes });
  }
  return kept;
}
