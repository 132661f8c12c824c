import type { FileMessage } from '../../contracts/channel.ts';

const MAX_PICTURE_BYTES = 10 * 2 ** 20;

/** For a messenger that shows a picture in the chat only if it is sent as one. */
export function isPicture({ name, sizeBytes }: FileMessage['file']): boolean {
  return /\.(png|jpe?g|gif)$/i.test(name) && sizeBytes <= MAX_PICTURE_BYTES;
}
