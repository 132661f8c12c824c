import { imageSize } from 'image-size';
import { Jimp } from 'jimp';
import { fitted, MAX_BYTES, MAX_SIDE, printed } from './parts/fit.ts';
import { runReader, Unreadable } from './parts/reader.ts';

const MAX_MEGAPIXELS = 65;
const UPRIGHT = 1;
const RIFF_HEADER_BYTES = 8;

/** By content, since a provider refuses the whole request over an image of another type than it claims. */
const TAKEN: Record<string, string> = { jpg: 'image/jpeg', png: 'image/png', webp: 'image/webp' };
const DECODED = ['jpg', 'png', 'gif', 'bmp', 'tiff'];

/** Prints an `Image` that every provider takes, or nothing for a format that only ffmpeg can convert. */
await runReader('an image', async (bytes) => {
  const { type = '', width, height, orientation = UPRIGHT } = imageSize(bytes);
  if (width * height > MAX_MEGAPIXELS * 1e6) throw new Unreadable(`it has over ${MAX_MEGAPIXELS} megapixels`);
  // Jimp cannot decode WebP, whose header at least says how long it is.
  if (type === 'webp' && bytes.length < RIFF_HEADER_BYTES + bytes.readUInt32LE(4))
    throw new Error('its end is missing');

  const fits = Math.max(width, height) <= MAX_SIDE && bytes.length <= MAX_BYTES && orientation === UPRIGHT;
  const mediaType = fits ? TAKEN[type] : undefined;
  if (!DECODED.includes(type)) return mediaType ? printed(mediaType, bytes) : '';

  // Even one that fits is decoded: a damaged image in the history would have every later request refused.
  const { bitmap } = await Jimp.fromBuffer(bytes, { 'image/jpeg': { maxMemoryUsageInMB: 2048 } });
  return mediaType ? printed(mediaType, bytes) : fitted(bitmap);
});
