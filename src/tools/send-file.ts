import { posix } from 'node:path';
import { z } from 'zod';
import type { Settings } from '../config/settings.ts';
import { sizeOfFile } from '../sandbox/listing.ts';
import { FileTooLargeError, storeFile } from '../store/files.ts';
import { say } from '../tasks/index.ts';
import { maxDeliveryBytes } from './delivery-limit.ts';
import { defineTool, failure, type ToolContext } from './tool.ts';
import { MAX_UPLOAD_BYTES } from './web/upload.ts';

export interface SendingParts {
  settings(): Settings;
  /** Where the API listens. */
  ownUrl: Promise<string>;
}

const megabytes = (bytes: number) => Math.ceil((10 * bytes) / 2 ** 20) / 10;

export function sendFileToUser({ settings, ownUrl }: SendingParts) {
  async function otherWays(path: string, sizeBytes: number, { call, enabled }: ToolContext): Promise<string> {
    const query = new URLSearchParams({ path });
    const download = `${settings().HOLDFAST_PUBLIC_URL ?? (await ownUrl)}/api/v1/chats/${call.chatId}/file?${query}`;
    const mayUpload = sizeBytes <= MAX_UPLOAD_BYTES && enabled.some(({ tool }) => tool.name === 'upload_file');
    const upload = mayUpload ? '\nOr, if they want a public link, use upload_file.' : '';
    return `Offer the user this download, which works while they are signed in to the web app: ${download}${upload}`;
  }

  return defineTool({
    name: 'send_file_to_user',
    look: { icon: 'send', verb: 'Send', noun: 'file' },
    description: 'Send a workspace file to the user.',
    effect: 'idempotent',
    alone: true,
    topLevel: true,
    input: z.object({
      path: z.string().min(1),
      caption: z.string().optional(),
      as_file: z.boolean().optional().describe('Keeps a picture uncompressed.'),
    }),
    subject: ({ path }) => path,
    touches: ({ path }) => ({ paths: [path] }),
    async run({ path, caption = '', as_file: isOriginal }, context) {
      const { call, tasks, workspace } = context;
      const maxBytes = await maxDeliveryBytes(settings(), tasks, call.chatId);
      const sizeBytes = await sizeOfFile(workspace, path);
      if (sizeBytes > maxBytes) {
        const why = `Not sent: ${path} is ${megabytes(sizeBytes)} MB, and the chat takes ${megabytes(maxBytes)} MB.`;
        return failure(`${why}\n${await otherWays(path, sizeBytes, context)}`);
      }

      const source = { name: posix.basename(path), content: workspace.read(path) };
      try {
        const file = await storeFile(tasks, { ...source, chatId: call.chatId, maxBytes });
        if (file.sizeBytes === 0) return failure(`${path} is empty, and an empty file cannot be sent.`);
        return async (chat) => {
          await say(chat, call, 'note', { text: caption, file: { ...file, isOriginal } });
          return `${file.name} (${file.sizeBytes} bytes) is on its way to the user.`;
        };
      } catch (error) {
        if (error instanceof FileTooLargeError) return failure(`${path} is still growing. ${error.message}`);
        throw error;
      }
    },
  });
}
