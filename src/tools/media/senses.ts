// The tools with which a model hears and sees files.
import { z } from 'zod';
import { canTranscribe, type MediaSettings } from '../../config/sections/media.ts';
import { Problem } from '../../contracts/problem.ts';
import type { CallResult, Image } from '../../contracts/transcript.ts';
import type { Vision } from '../../contracts/vision.ts';
import type { Guard } from '../../network/guard.ts';
import { meterFor } from '../../tasks/index.ts';
import { recogniseText, renderPage } from '../documents/read-document.ts';
import { openFile } from '../files/opening.ts';
import { WITH_AN_INSTALL_MS } from '../kits.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool, type Tool, type ToolContext } from '../tool.ts';
import { fetchGuarded } from '../web/fetch.ts';
import { hostsOf } from '../web/urls.ts';
import { clock } from './clock.ts';
import { frameAt, probe } from './ffmpeg.ts';
import { loadImage } from './image.ts';
import type { Heard } from './local-whisper.ts';
import { requireContent } from './reading.ts';
import { transcribe } from './transcribe.ts';

const MAX_DOWNLOAD_BYTES = 500 * 2 ** 20;
const DOWNLOAD_MS = 180_000;
const FRAMES = 8;
const FRAME_SIDE = 1024;
const CANNOT_SEE = 'You take no images, and no vision model is set up. The operator can set VISION_MODEL_ID.';

export interface SenseParts {
  settings(): MediaSettings;
  vision: Vision;
  guard: Guard;
}

const Source = z.object({
  path: z.string().min(1).describe('A workspace path or a URL.'),
  prompt: z.string().optional().describe('What to find out.'),
});

const isUrl = (path: string) => /^https?:\/\//i.test(path);

const told = ({ said, cutShort = '' }: Heard) => `${asOutsideData(said)}\n${cutShort}`.trim();

const listening = (context: ToolContext) => ({ ...context, meter: meterFor(context.tasks, context.call.taskId) });

const ofSource = {
  effect: 'read',
  bringsOutside: true,
  timeoutMs: WITH_AN_INSTALL_MS,
  subject: ({ path }: { path: string }) => path,
  touches: ({ path }: { path: string }) => (isUrl(path) ? { hosts: hostsOf(path) } : { paths: [path] }),
  reaches: ({ path }: { path: string }) => (isUrl(path) ? hostsOf(path) : []),
} as const;

async function inWorkspace(source: string, guard: Guard, context: ToolContext): Promise<string> {
  const { call, workspace, signal, reach } = context;
  if (!isUrl(source)) return source;
  await using fetched = await fetchGuarded(guard, source, { signal, timeoutMs: DOWNLOAD_MS, reach });
  if (fetched.mediaType === 'text/html') throw new Problem('That address is a web page, not an image or a video file.');
  const path = `downloads/${call.id}${/\.\w{1,5}$/.exec(fetched.url.pathname)?.[0] ?? ''}`;
  await workspace.write(path, fetched.body(MAX_DOWNLOAD_BYTES));
  return path;
}

/** Frames from the middle of even stretches of a video, each with its time. */
async function framesOf(path: string, count: number, durationSecs: number, context: ToolContext) {
  const frames: { secs: number; image: Image }[] = [];
  const stretches = Math.min(count, Math.round(durationSecs));
  for (let index = 0; index < stretches; index++) {
    context.showOutput(`Taking frame ${index + 1} of ${stretches}`);
    const secs = ((index + 0.5) * durationSecs) / stretches;
    const image = await frameAt(path, secs, FRAME_SIDE, context);
    if (image) frames.push({ secs, image });
  }
  const only = frames.length === 0 && (await frameAt(path, 0, FRAME_SIDE, context));
  return only ? [{ secs: 0, image: only }] : frames;
}

export function senseTools({ settings, vision, guard }: SenseParts): Tool[] {
  /** The vision route's answer where there is such a route, and otherwise the images themselves. */
  async function look(lead: string, prompt: string, images: Image[], context: ToolContext): Promise<CallResult> {
    const { call, signal } = context;
    if (vision.hasRoute()) {
      const answer = await vision.ask(call.taskId, { text: `${lead}\n${prompt}`, images }, signal);
      return { ok: true, text: `${lead}\n${asOutsideData(answer)}` };
    }
    if (await vision.modelSees(call.taskId)) return { ok: true, text: lead, images };
    throw new Problem(CANNOT_SEE);
  }

  async function soundtrack(path: string, context: ToolContext): Promise<string> {
    try {
      const heard = await transcribe(settings(), path, listening(context));
      return heard.said ? `What is said:\n${told(heard)}` : 'Nothing is said.';
    } catch (error) {
      if (error instanceof Problem) return `Its sound could not be transcribed. ${error.message}`;
      throw error;
    }
  }

  return [
    defineTool({
      ...ofSource,
      name: 'transcribe_audio_file',
      look: { icon: 'microphone', verb: 'Transcribe', noun: 'transcript' },
      description: 'Write down what is said in an audio or video file.',
      input: Source.extend({ prompt: z.string().optional().describe('Names and terms, to have them spelled right.') }),
      available: () => canTranscribe(settings()),
      turnedOnBy: 'LOCAL_MODELS=true, or AUDIO_STT_BASE_URL',
      async run({ path, prompt }, context) {
        const heard = await transcribe(settings(), await inWorkspace(path, guard, context), {
          ...listening(context),
          prompt,
        });
        return heard.said ? told(heard) : 'Nothing is said in it.';
      },
    }),

    defineTool({
      ...ofSource,
      name: 'describe_image_file',
      look: { icon: 'search', verb: 'Look at', noun: 'look' },
      description: 'Look at an image or a page of a PDF, or have a vision model answer a question about it.',
      input: Source.extend({ page: z.int().min(1).optional().describe('Of a PDF.') }),
      async run({ path: source, prompt = 'Describe it.', page: named }, context) {
        const path = await inWorkspace(source, guard, context);
        await using file = await openFile(path, context.workspace);
        const page = file.format === 'pdf' ? (named ?? 1) : undefined;
        const what = page ? `Page ${page} of ${path}` : `The image ${path}`;
        if (!vision.hasRoute() && !(await vision.modelSees(context.call.taskId))) {
          const text = await recogniseText(path, page, context);
          return `${CANNOT_SEE}\n${what} has ${text ? `this text, by OCR:\n${asOutsideData(text)}` : 'no text that OCR finds.'}`;
        }
        const image = await (page ? renderPage(path, page, context) : loadImage(path, context));
        return look(`${what}:`, prompt, [image], context);
      },
    }),

    defineTool({
      ...ofSource,
      name: 'describe_video_file',
      look: { icon: 'search', verb: 'Watch', noun: 'look' },
      description: 'Find out what a video file shows, from frames of it, and what is said in it.',
      input: Source.extend({ frames: z.int().min(1).max(20).optional().describe(`Default ${FRAMES}.`) }),
      async run({ path: source, prompt = 'Describe what happens.', frames: count = FRAMES }, context) {
        const path = await inWorkspace(source, guard, context);
        await requireContent(path, context.workspace);
        const { durationSecs = 0, hasPicture, hasSound } = await probe(path, context);
        const frames = hasPicture ? await framesOf(path, count, durationSecs, context) : [];
        if (frames.length === 0) throw new Problem(`${path} has no picture.`);

        const times = frames.map(({ secs }) => clock(secs)).join(', ');
        const length = durationSecs ? `${clock(durationSecs)} long` : 'of unknown length';
        const images = frames.map(({ image }) => image);
        const seen = await look(`The video ${path}, ${length}, in frames at ${times}:`, prompt, images, context);
        return { ...seen, text: `${seen.text}\n${hasSound ? await soundtrack(path, context) : 'It has no sound.'}` };
      },
    }),
  ];
}
