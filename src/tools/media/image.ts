import { Problem } from '../../contracts/problem.ts';
import { Image } from '../../contracts/transcript.ts';
import { frameAt } from './ffmpeg.ts';
import { type Reach, readInNode, requireContent } from './reading.ts';

const MAX_SIDE = 2000;

export const IMAGE_NAME = /\.(png|jpe?g|gif|webp|bmp|tiff?|heic|heif|avif)$/i;

/** The picture at `path`, upright and within every provider's limits. */
export async function loadImage(path: string, reach: Reach): Promise<Image> {
  await requireContent(path, reach.workspace);
  const printed = await readInNode('image', path, reach);
  const image = printed ? Image.parse(JSON.parse(printed)) : await frameAt(path, 0, MAX_SIDE, reach);
  if (!image) throw new Problem(`Cannot read ${path}: it holds no picture.`);
  return image;
}
