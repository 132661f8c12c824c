import { posix } from 'node:path';
import { z } from 'zod';
import { FileTooLargeError, storeFile } from '../store/files.ts';
import { say } from '../tasks/outbox.ts';
import { defineTool, failure } from './tool.ts';

const MAX_FILE_BYTES = 50 * 2 ** 20;

export const sendFileToUser = defineTool({
  name: 'send_file_to_user',
  description: 'Send a workspace file of up to 50 MB to the user.',
  effect: 'idempotent',
  alone: true,
  topLevel: true,
  input: z.object({ path: z.string().min(1), caption: z.string().optional() }),
  subject: ({ path }) => path,
  touches: ({ path }) => ({ paths: [path] }),
  async run({ path, caption = '' }, { call, tasks, workspace }) {
    const source = { name: posix.basename(path), content: workspace.read(path) };
    try {
      const file = await storeFile(tasks.db, { ...source, chatId: call.chatId, maxBytes: MAX_FILE_BYTES });
      if (file.sizeBytes === 0) return failure(`${path} is empty, and an empty file cannot be sent.`);
      return async (change) => {
        await say(change, call, 'note', { text: caption, file });
        return `${file.name} (${file.sizeBytes} bytes) is on its way to the user.`;
      };
    } catch (error) {
      if (error instanceof FileTooLargeError) return failure(`${error.message} Compress or split it.`);
      throw error;
    }
  },
});
