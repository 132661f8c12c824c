import { posix } from 'node:path';
import { z } from 'zod';
import { Problem } from '../../contracts/problem.ts';
import { HostsToAsk } from '../hosts.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool, failure, type Tool, type ToolContext, type ToolOutcome } from '../tool.ts';
import { hostsOf, parseUrl } from '../web/urls.ts';
import { inspectFile } from './reading.ts';
import { subtitleText } from './subtitles.ts';
import { recording, runYtdlp, SEARCHED } from './ytdlp-job.ts';

const USUAL_FIELDS = 'id title uploader upload_date duration view_count like_count webpage_url chapters description';
const ONE_VIDEO = ['--no-playlist', '--playlist-items', '1'];

const url = z.string().min(1).max(8000);
const hosts = HostsToAsk;
const send_to_user = z.boolean().default(true);
const Moment = z.coerce.string().regex(/^(\d+:){0,2}\d+(\.\d+)?$/, 'Give seconds, or a time such as 1:30.');

const ofUrl = {
  effect: 'job',
  bringsOutside: true,
  subject: ({ url }: { url: string }) => url,
  touches: ({ url }: { url: string }) => ({ hosts: hostsOf(url) }),
  reaches: ({ url, hosts = [] }: { url: string; hosts?: string[] }) => [...hostsOf(url), ...hosts],
} as const;

const asJson = (fields: string[]) => `%(.{${fields.join(',')}})j`;

/** Of its own, since yt-dlp would take an earlier download of another size or stretch for this one. */
const folderOf = ({ call }: ToolContext) => `downloads/${call.id.slice(-8)}`;

async function download(
  args: { url: string; send_to_user: boolean },
  options: string[],
  context: ToolContext,
): Promise<ToolOutcome> {
  const folder = folderOf(context);
  const saving = [
    '--paths',
    folder,
    '--output',
    '%(title).80B.%(ext)s',
    '--print',
    `after_move:${asJson(['filepath'])}`,
  ];
  const all = [...ONE_VIDEO, '--match-filters', '!is_live', ...saving, ...options];
  const saved = (await runYtdlp(all, parseUrl(args.url).href, context)).at(-1)?.filepath;
  if (typeof saved !== 'string') return failure('Nothing was downloaded: that is a live stream, or holds no video.');

  const path = `${folder}/${posix.basename(saved)}`;
  const lead = `Saved as:\n${asOutsideData(`/workspace/${path}`)}`;
  const sender = context.enabled.find(({ tool }) => tool.name === 'send_file_to_user')?.tool;
  if (!args.send_to_user || !sender) return lead;

  // The sender's own words are left out, as they repeat the title.
  const sending = context.isAllowed(sender, { path }) && (await sender.run({ path }, context));
  if (typeof sending !== 'function') return `${lead}\nIt was not sent. To send it, call send_file_to_user.`;
  return async (chat, call) => {
    await sending(chat, call);
    return `${lead}\nIt is on its way to the user.`;
  };
}

const getMetadata = defineTool({
  ...ofUrl,
  name: 'ytdlp_get_video_metadata',
  description: "Get an online video's title, length, description and the like.",
  input: z.object({
    url,
    fields: z
      .array(z.string().regex(/^[a-z_]+$/))
      .min(1)
      .optional()
      .describe("yt-dlp's names."),
    hosts,
  }),
  async run({ url, fields = USUAL_FIELDS.split(' ') }, context) {
    const [facts] = await runYtdlp([...ONE_VIDEO, '--print', asJson(fields)], parseUrl(url).href, context);
    return facts ? asOutsideData(JSON.stringify(facts, null, 1)) : failure('There is no video at that address.');
  },
});

const downloadTranscript = defineTool({
  ...ofUrl,
  name: 'ytdlp_download_transcript',
  description: "Get the text of an online video's subtitles, written or automatic.",
  input: z.object({
    url,
    language: z
      .string()
      .regex(/^[a-z]{2,3}(-[\w-]+)?$/i)
      .default('en'),
    hosts,
  }),
  async run({ url, language }, context) {
    const folder = folderOf(context);
    const wanted = ['--write-subs', '--write-auto-subs', '--sub-langs', language, '--convert-subs', 'srt'];
    const saving = ['--skip-download', '--no-simulate', '--paths', folder, '--output', 'subtitles'];
    const options = [...ONE_VIDEO, ...wanted, ...saving, '--print', asJson(['subtitles'])];
    const [video] = await runYtdlp(options, parseUrl(url).href, context);

    const { stdout: srt } = await inspectFile(folder, ['sh', '-c', 'cat -- "$1"/*.srt', 'sh', folder], context);
    const text = subtitleText(srt);
    if (text) return asOutsideData(text);
    const others = Object.keys(Object(video?.subtitles)).filter((code) => /^[\w-]{1,30}$/.test(code));
    throw new Problem(
      `It has no subtitles in ${language}. Other languages: ${others.join(', ') || 'none'}. Its audio can be downloaded and transcribed.`,
    );
  },
});

const searchVideos = defineTool({
  name: 'ytdlp_search_videos',
  description: 'Search YouTube.',
  effect: 'job',
  bringsOutside: true,
  input: z.object({ query: z.string().trim().min(1).max(500), max_results: z.int().min(1).max(20).default(5) }),
  subject: ({ query }) => query,
  touches: () => ({ hosts: [SEARCHED] }),
  reaches: () => [SEARCHED],
  async run({ query, max_results }, context) {
    const options = ['--flat-playlist', '--print', asJson(['title', 'url', 'channel', 'duration', 'view_count'])];
    const videos = await runYtdlp(options, `ytsearch${max_results}:${query}`, context);
    if (videos.length === 0) return 'No video was found.';
    return asOutsideData(videos.map((video) => JSON.stringify(video)).join('\n'));
  },
});

const downloadVideo = defineTool({
  ...ofUrl,
  name: 'ytdlp_download_video',
  look: { icon: 'download', verb: 'Download', noun: 'download' },
  description: 'Download an online video, or a stretch of it, as MP4.',
  input: z.object({
    url,
    resolution: z.coerce
      .string()
      .regex(/^(\d{3,4}p?|best)$/)
      .default('720')
      .describe('480, 720, 1080 or best.'),
    start_time: Moment.optional(),
    end_time: Moment.optional(),
    send_to_user,
    hosts,
  }),
  run({ resolution, start_time, end_time, ...args }, context) {
    // H.264 with AAC is what every phone plays.
    const order = `${resolution === 'best' ? 'res' : `res:${Number.parseInt(resolution, 10)}`},vcodec:h264,acodec:aac`;
    const stretch = ['--download-sections', `*${start_time ?? 0}-${end_time ?? 'inf'}`, '--force-keyframes-at-cuts'];
    const options = ['--format-sort', order, '--merge-output-format', 'mp4', '--remux-video', 'mp4'];
    return download(args, start_time || end_time ? [...options, ...stretch] : options, context);
  },
});

const downloadAudio = defineTool({
  ...ofUrl,
  name: 'ytdlp_download_audio',
  look: { icon: 'download', verb: 'Download the sound of', noun: 'download' },
  description: "Download an online video's sound as MP3.",
  input: z.object({ url, send_to_user, hosts }),
  run: (args, context) => download(args, ['--extract-audio', '--audio-format', 'mp3'], context),
});

export const ytdlpTools: Tool[] = [getMetadata, downloadTranscript, searchVideos, downloadVideo, downloadAudio].map(
  recording,
);
