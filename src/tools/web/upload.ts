import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import { Problem } from '../../contracts/problem.ts';
import { dispatcher } from '../../network/fetch.ts';
import { errorCodeOf } from '../../network/responses.ts';
import { bearer, readReply } from '../../network/service.ts';
import { sizeOfFile } from '../../sandbox/listing.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import { defineTool, failure } from '../tool.ts';

export const MAX_UPLOAD_BYTES = 4 * 2 ** 30;

const ATTEMPTS = 3;
const PAUSE_MS = 500;
const GOFILE = { label: 'GoFile', whenRefused: 'Check GOFILE_TOKEN.' };

const Uploaded = z.object({
  status: z.literal('ok'),
  data: z.object({ downloadPage: z.string().regex(/^https:\/\/gofile\.io\/d\/[\w-]+$/) }),
});

interface Upload {
  name: string;
  sizeBytes: number;
  read(): AsyncIterable<Uint8Array>;
}

export function uploadFile(settings: () => WebSettings) {
  const hosts = () => [new URL(settings().GOFILE_API_BASE).hostname];
  return defineTool({
    name: 'upload_file',
    look: { icon: 'arrow-up', verb: 'Upload', noun: 'upload' },
    description: 'Upload a workspace file of up to 4 GB to GoFile, and get a link that anyone can download it from.',
    effect: 'once',
    alone: true,
    asks: true,
    topLevel: true,
    timeoutMs: 6 * 3_600_000,
    turnedOnBy: 'GOFILE_ENABLED=true',
    available: () => settings().GOFILE_ENABLED,
    input: z.object({ path: z.string().min(1) }),
    subject: ({ path }) => path,
    touches: ({ path }) => ({ paths: [path], hosts: hosts() }),
    reaches: hosts,
    async run({ path }, { workspace, signal, showOutput }) {
      const sizeBytes = await sizeOfFile(workspace, path);
      if (sizeBytes === 0) return failure(`${path} is empty, so there is nothing to upload.`);
      if (sizeBytes > MAX_UPLOAD_BYTES)
        return failure(`${path} is larger than the limit of 4 GB. Compress or split it.`);

      async function* read(): AsyncIterable<Uint8Array> {
        let sentBytes = 0;
        const percent = () => Math.floor((100 * sentBytes) / sizeBytes);
        for await (const chunk of workspace.read(path)) {
          const before = percent();
          sentBytes += chunk.length;
          if (sentBytes > sizeBytes) break;
          yield chunk;
          if (percent() > before) showOutput(`Uploaded ${percent()}%`);
        }
        if (sentBytes !== sizeBytes)
          throw new Problem(`${path} changed during the upload. Try again once it is complete.`);
      }

      const link = await sendToGofile(settings(), { name: posix.basename(path), sizeBytes, read }, signal);
      return `Uploaded ${sizeBytes} bytes. Give the user this link: ${link}`;
    },
  });
}

/** Tries again only while the form is incomplete. Once it is all out, GoFile may have the file. */
async function sendToGofile(settings: WebSettings, file: Upload, signal: AbortSignal): Promise<string> {
  const boundary = crypto.randomUUID();
  const name = file.name.replace(/["\\\p{Cc}]/gu, '_');
  const head = Buffer.from(
    `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="${name}"\r\nContent-Type: application/octet-stream\r\n\r\n`,
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  const headers = {
    ...bearer(settings.GOFILE_TOKEN),
    'content-type': `multipart/form-data; boundary=${boundary}`,
    'content-length': String(head.length + file.sizeBytes + tail.length),
  };

  let isAllOut = false;
  async function* form(): AsyncIterable<Uint8Array> {
    yield head;
    yield* file.read();
    isAllOut = true;
    yield tail;
  }

  for (let attempt = 1; ; attempt++) {
    try {
      // Not `fetch`, which keeps a copy of the body in case of a redirect.
      const body = Readable.from(form(), { objectMode: false });
      const reply = await request(`${settings.GOFILE_API_BASE}/uploadfile`, {
        dispatcher,
        method: 'POST',
        headers,
        body,
        signal,
      });
      return readReply(GOFILE, reply.statusCode, await reply.body.text(), Uploaded).data.downloadPage;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Problem || error instanceof SandboxError) throw error;
      const broke = `The connection to GoFile failed (${errorCodeOf(error)}).`;
      if (isAllOut) throw new Problem(`${broke} The file may have arrived, but there is no link.`);
      if (attempt === ATTEMPTS) throw new Problem(`${broke} Nothing was uploaded.`);
      await sleep(PAUSE_MS, null, { signal });
    }
  }
}
