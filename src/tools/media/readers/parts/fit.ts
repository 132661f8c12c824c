import { Jimp } from 'jimp';
import type { Image } from '../../../../contracts/transcript.ts';

/** The strictest among providers: Anthropic's side once a request has over 20 images, and 5 MB as base64. */
export const MAX_SIDE = 2000;
export const MAX_BYTES = 3_750_000;

interface Bitmap {
  data: Buffer;
  width: number;
  height: number;
}

export const printed = (mediaType: string, bytes: Buffer) =>
  JSON.stringify({ mediaType, base64: bytes.toString('base64') } satisfies Image);

/** As a printed JPEG within the limits. */
export async function fitted(bitmap: Bitmap): Promise<string> {
  const image = Jimp.fromBitmap(bitmap);
  const scale = MAX_SIDE / Math.max(image.width, image.height);
  const scaled = (side: number) => Math.max(1, Math.round(side * scale));
  if (scale < 1) image.resize({ w: scaled(image.width), h: scaled(image.height) });

  const onWhite = new Jimp({ width: image.width, height: image.height, color: 0xffffffff }).composite(image);
  const jpeg = await onWhite.getBuffer('image/jpeg', { quality: 85 });
  return printed(
    'image/jpeg',
    jpeg.length <= MAX_BYTES ? jpeg : await onWhite.getBuffer('image/jpeg', { quality: 40 }),
  );
}
