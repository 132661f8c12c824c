import { Blocks, notifiesEveryone, render } from './blocks.ts';

export const BOT = { user_id: 'U0BOT', bot_id: 'B0BOT' };

/** Slack answers 200 to these, with `ok: false`. */
export class Refusal extends Error {}

type Args = Record<string, string>;

export class Workspace {
  url = '';
  readonly channels = new Set<string>();
  /** People's and the bot's. */
  readonly messages = [];
  readonly files = new Map<string, { name: string; length: number; bytes?: Buffer; url?: string }>();
  readonly ephemerals: Args[] = [];
  readonly pings: string[] = [];
  readonly #startSeconds = Math.floor(Date.now() / 1000);
  #count = 0;

  timestamp(): string {
    return `${this.#startSeconds}.${String(++this.#count).padStart(6, '0')}`;
  }

  addFile(file: { name: string; length: number; bytes?: Buffer; url?: string }): string {
    const id = `F${++this.#count}`;
    this.files.set(id, file);
    return id;
  }
}

function found<T>(value: T, error: string): T {
  if (!value) throw new Refusal(error);
  return value;
}

export function methodsOver(workspace: Workspace): Record<string, (args: Args) => object> {
  const { channels, messages, files } = workspace;
  const messageAt = (channel: string, ts: string) => messages.find((one) => one.channel === channel && one.ts === ts);

  const after = ({ channel, oldest = '0' }: Args, thread?: string) =>
    messages.filter((one) => one.channel === channel && one.thread_ts === thread && one.ts > oldest);

  /** Slack may give fewer than were asked for. */
  function pageOf(all: typeof messages, { cursor = '0' }: Args) {
    const end = Number(cursor) + 2;
    const page = all.slice(Number(cursor), end).map(({ channel: _, ...message }) => ({ type: 'message', ...message }));
    return { messages: page, response_metadata: { next_cursor: end < all.length ? `${end}` : '' } };
  }

  function contentOf(method: string, args: Args) {
    const blocks = found(Blocks.safeParse(JSON.parse(args.blocks ?? '[]')).data, 'invalid_blocks');
    const shown = render(blocks);
    found(args.text || shown.text, 'no_text');
    found(method !== 'chat.update' || Buffer.byteLength(args.text ?? '') <= 4000, 'msg_too_long');
    found(shown.text.length <= 13_000, 'msg_blocks_too_long');
    if (shown.broadcasts || notifiesEveryone(method, args)) workspace.pings.push(args.text);
    return { ...shown, text: shown.text || args.text };
  }

  function post(channel: string, thread_ts: string | undefined, content: object) {
    found(channels.has(channel), 'channel_not_found');
    const ts = workspace.timestamp();
    messages.push({ channel, ts, thread_ts, user: BOT.user_id, ...content });
    return { channel, ts };
  }

  return {
    'auth.test': () => BOT,
    'users.info': ({ user }) => ({ user: { id: user, real_name: `Person ${user}`, profile: { display_name: '' } } }),

    'conversations.info'({ channel }) {
      found(channels.has(channel), 'channel_not_found');
      return { channel: channel.startsWith('D') ? { is_im: true } : { name: 'general', is_member: true } };
    },
    'conversations.history': (args) => pageOf(after(args, undefined).toReversed(), args),
    'conversations.replies': (args) =>
      pageOf([found(messageAt(args.channel, args.ts), 'thread_not_found'), ...after(args, args.ts)], args),

    'chat.postMessage': (args) => post(args.channel, args.thread_ts, contentOf('chat.postMessage', args)),
    'chat.update'(args) {
      const message = found(messageAt(args.channel, args.ts), 'message_not_found');
      found(message.user === BOT.user_id, 'cant_update_message');
      Object.assign(message, contentOf('chat.update', args));
      return { ts: args.ts };
    },
    'chat.postEphemeral'(args) {
      workspace.ephemerals.push(args);
      return {};
    },

    'files.info'({ file: id }) {
      const { url = `${workspace.url}/files-pri/${id}` } = found(files.get(id), 'file_not_found');
      return { file: { id, url_private_download: url } };
    },
    'files.getUploadURLExternal'({ filename, length }) {
      const id = workspace.addFile({ name: filename, length: found(Number(length), 'invalid_arguments') });
      return { file_id: id, upload_url: `${workspace.url}/upload/${id}` };
    },
    'files.completeUploadExternal'(args) {
      const { name, bytes } = found(files.get(JSON.parse(args.files)[0].id), 'file_not_found');
      post(args.channel_id, args.thread_ts, { text: '', file: { name, bytes: found(bytes, 'file_not_found') } });
      return {};
    },
  };
}
