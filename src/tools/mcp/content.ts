// What a server returns, as a result for the model. Whatever is not text becomes a workspace file.
import type { ContentBlock } from '@modelcontextprotocol/client';
import { Problem } from '../../contracts/problem.ts';
import type { CallResult, Image } from '../../contracts/transcript.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import { loadImage } from '../media/image.ts';
import { asOutsideData } from '../outside.ts';
import type { ToolContext } from '../tool.ts';

const MAX_IMAGES = 8;
const MAX_FILES = 100;

export async function resultOf(blocks: ContentBlock[], context: ToolContext, ok = true): Promise<CallResult> {
  const images: Image[] = [];
  let files = 0;

  async function save(base64: string, mediaType = 'application/octet-stream'): Promise<string> {
    if (files === MAX_FILES) return `[${mediaType}: not saved, as a result has up to ${MAX_FILES} files]`;
    const extension = /^\w+\/(?:x-)?([a-z\d]{2,5})\b/.exec(mediaType)?.[1] ?? 'bin';
    const path = `/workspace/.holdfast/mcp/${context.call.id}-${++files}.${extension}`;
    try {
      await context.workspace.write(path, ReadableStream.from([Buffer.from(base64, 'base64')]));
      if (mediaType.startsWith('image/') && images.length < MAX_IMAGES)
        images.push(await loadImage(path, { workspace: context.workspace, signal: context.signal }));
      return `[${mediaType}, saved as ${path}]`;
    } catch (error) {
      // The call has had its effect, so the rest of its result must still arrive.
      if (error instanceof Problem || error instanceof SandboxError) return `[${mediaType}: ${error.message}]`;
      throw error;
    }
  }

  async function textOf(block: ContentBlock): Promise<string> {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'image':
      case 'audio':
        return save(block.data, block.mimeType);
      case 'resource_link':
        return `[The resource ${block.name} is at ${block.uri}]`;
      case 'resource':
        return 'text' in block.resource ? block.resource.text : save(block.resource.blob, block.resource.mimeType);
    }
  }

  const texts: string[] = [];
  for (const block of blocks) texts.push(await textOf(block));
  return { ok, text: asOutsideData(texts.join('\n') || '(no output)'), ...(images.length > 0 && { images }) };
}
