import { buffer } from 'node:stream/consumers';
import type { Attachment } from '../contracts/channel.ts';
import type { Image } from '../contracts/transcript.ts';
import type { Workspace } from '../sandbox/sandbox.ts';

/** As base64 this is 5 MB, the least that any provider takes. */
const MAX_IMAGE_BYTES = 3.75 * 10 ** 6;

/** By content, since a provider refuses the whole request over an image of another type than it claims. */
const SIGNATURES = {
  'image/jpeg': /^\xff\xd8\xff/,
  'image/png': /^\x89PNG\r\n/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

/** The attachment saved at `path`, if it is a picture that models can take. */
export async function imageIn(
  workspace: Workspace,
  path: string,
  { mediaType, sizeBytes }: Attachment,
): Promise<Image | undefined> {
  if (!mediaType?.startsWith('image/') || !sizeBytes || sizeBytes > MAX_IMAGE_BYTES) return undefined;
  const bytes = await buffer(workspace.read(path));
  const start = bytes.toString('latin1', 0, 12);
  const found = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start));
  return found && { mediaType: found[0], base64: bytes.toString('base64') };
}
