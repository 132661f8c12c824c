import { imageSize } from 'image-size';
import { Jimp } from 'jimp';
import type { Image } from '../../../contracts/transcript.ts';
import { runReader, Unreadable } from './reader.ts';

/** The strictest among providers: Anthropic's side once a request has over 20 images, and 5 MB as base64. */
const MAX_SIDE = 2000;
const MAX_BYTES = 3_750_000;
const MAX_MEGAPIXELS = 65;
const UPRIGHT = 1;

/** By content, since a provider refuses the whole request over an image of another type than it claims. */
const TAKEN: Record<string, string> = { jpg: 'image/jpeg', png: 'image/png', webp: 'image/webp' };
const DECODED = ['jpg', 'png', 'gif', 'bmp', 'tiff'];

const printed = (mediaType: string, bytes: Buffer) =>
  JSON.stringify({ mediaType, base64: bytes.toString('base64') } satisfies Image);

/** Prints an `Image` that every provider takes, or nothing for a format that only ffmpeg can convert. */
await runReader('an image', async (bytes) => {
  const { type = '', width, height, orientation = UPRIGHT } = imageSize(bytes);
  if (width * height > MAX_MEGAPIXELS * 1e6) throw new Unreadable(`it has over ${MAX_MEGAPIXELS} megapixels`);

  const isSmall = Math.max(width, height) <= MAX_SIDE;
  const mediaType = isSmall && bytes.length <= MAX_BYTES && orientation === UPRIGHT ? TAKEN[type] : undefined;
  if (!DECODED.includes(type)) return mediaType ? printed(mediaType, bytes) : '';

  // Even one that fits is decoded: a damaged image in the history would have every later request refused.
  const image = await Jimp.fromBuffer(bytes, { 'image/jpeg': { maxMemoryUsageInMB: 2048 } });
  if (mediaType) return printed(mediaType, bytes);

  if (!isSmall) {
    const scale = MAX_SIDE / Math.max(width, height);
    const scaled = (side: number) => Math.max(1, Math.round(side * scale));
    image.resize({ w: scaled(image.width), h: scaled(image.height) });
  }
  const onWhite = new Jimp({ width: image.width, height: image.height, color: 0xffffffff }).composite(image);
  let jpeg = await onWhite.getBuffer('image/jpeg', { quality: 85 });
  if (jpeg.length > MAX_BYTES) jpeg = await onWhite.getBuffer('image/jpeg', { quality: 40 });
  return printed('image/jpeg', jpeg);
});
