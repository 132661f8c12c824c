// WeCom's long connection for smart bots, as @wecom/aibot-node-sdk's source and the developer docs give it.
import { createCipheriv, hash, randomBytes, randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import { loopback } from './loopback.ts';
import type { Shown } from './platform.ts';

const BOT = { id: 'aibtestbot01', secret: 'wecom-secret-0123456789abcdef' };
const MAX_CONTENT_BYTES = 20_480;

/** AES-256-CBC, padded to 32 bytes. */
function seal(bytes: Buffer, key: Buffer) {
  const padding = 32 - (bytes.length % 32);
  const cipher = createCipheriv('aes-256-cbc', key, key.subarray(0, 16)).setAutoPadding(false);
  return Buffer.concat([cipher.update(Buffer.concat([bytes, Buffer.alloc(padding, padding)])), cipher.final()]);
}

export async function weComPlatform() {
  const chats = new Map<string, { type: number; messages: Shown[]; sentAt: number[]; hasWritten?: boolean }>();
  const downloads = new Map<string, { name: string; sealed: Buffer }>();
  const uploads = new Map<string, { filename: string; md5: string; chunks: Buffer[] }>();
  const media = new Map<string, { name: string; bytes: Buffer }>();
  const pings: string[] = [];
  const refusals: string[] = [];
  let socket: WebSocket | undefined;
  let staged: { errcode: number; errmsg: string } | undefined;

  function refuse(errcode: number, errmsg: string) {
    refusals.push(errmsg);
    return { errcode, errmsg };
  }

  const commands = {
    ping: () => ({}),
    aibot_send_msg({ chatid, chat_type, msgtype, ...body }) {
      if (staged) return staged;
      const chat = chats.get(chatid);
      if (!chat || (chat_type && chat_type !== chat.type)) return refuse(93006, 'invalid chatid');
      if (!chat.hasWritten || chat.sentAt.filter((at) => at > Date.now() - 60_000).length >= 30)
        return refuse(846607, 'aibot send msg frequency limit exceeded');

      const text = body.markdown?.content ?? '';
      const file = media.get(body[msgtype]?.media_id);
      if (msgtype === 'markdown' ? !text || Buffer.byteLength(text) > MAX_CONTENT_BYTES : !file)
        return refuse(40058, `invalid ${msgtype}`);
      if (chat.type === 2 && /<@|@all|@所有人/i.test(text)) pings.push(text);
      chat.sentAt.push(Date.now());
      chat.messages.push({ text, file });
      return {};
    },
    aibot_upload_media_init({ type, filename, total_size, md5 }) {
      if (total_size < 5 || total_size > (type === 'image' ? 10 : 20) * 2 ** 20)
        return { errcode: 40006, errmsg: 'invalid file size' };
      const id = randomUUID();
      uploads.set(id, { filename, md5, chunks: [] });
      return { body: { upload_id: id } };
    },
    aibot_upload_media_chunk({ upload_id, chunk_index, base64_data }) {
      uploads.get(upload_id).chunks[chunk_index] = Buffer.from(base64_data, 'base64');
      return {};
    },
    aibot_upload_media_finish({ upload_id }) {
      const { filename, md5, chunks } = uploads.get(upload_id);
      const bytes = Buffer.concat(chunks);
      if (hash('md5', bytes) !== md5) return refuse(40058, 'md5 mismatch');
      media.set(upload_id, { name: filename, bytes });
      return { body: { media_id: upload_id } };
    },
  };

  const push = (cmd: string, body: object) =>
    socket?.send(JSON.stringify({ cmd, headers: { req_id: randomUUID() }, body }));

  /** A bot has one connection: the newest. */
  function takeOver(by?: WebSocket) {
    push('aibot_event_callback', { msgid: randomUUID(), msgtype: 'event', event: { eventtype: 'disconnected_event' } });
    socket?.close();
    socket = by;
  }

  function answerFrame(from: WebSocket, cmd: string, body) {
    if (cmd === 'aibot_subscribe') {
      if (body.bot_id !== BOT.id || body.secret !== BOT.secret)
        return { errcode: 853000, errmsg: 'invalid bot_id or secret' };
      return takeOver(from);
    }
    if (from !== socket) return { errcode: 846609, errmsg: 'aibot websocket not subscribed' };
    return commands[cmd]?.(body) ?? refuse(40058, `No command ${cmd}`);
  }

  function answerDownload({ url }: Request) {
    const file = downloads.get(url);
    if (!file) return new Response('Request has expired', { status: 403 });
    const disposition = `attachment; filename="${encodeURIComponent(file.name)}"`;
    return new Response(file.sealed, { headers: { 'content-disposition': disposition } });
  }

  const server = await loopback(answerDownload, (opened) => {
    opened.on('close', () => {
      if (socket === opened) socket = undefined;
    });
    opened.on('message', (frame) => {
      const { cmd, headers, body } = JSON.parse(`${frame}`);
      opened.send(JSON.stringify({ headers, errcode: 0, errmsg: 'ok', ...answerFrame(opened, cmd, body) }));
    });
  });

  function seat(userid: string, chatid?: string) {
    const id = chatid ?? userid;
    const chat = chats.get(id) ?? chats.set(id, { type: chatid ? 2 : 1, messages: [], sentAt: [] }).get(id);

    /** Any fields of a message, over the usual ones. With no connection it is lost. */
    function posts(fields: object) {
      chat.hasWritten = true;
      const chattype = chatid ? 'group' : 'single';
      const body = { msgid: randomUUID(), aibotid: BOT.id, chatid, chattype, from: { userid }, ...fields };
      const repeat = () => push('aibot_msg_callback', body);
      repeat();
      return { repeat };
    }

    return {
      messages: chat.messages,
      posts,
      says: (content: string) => (chatid ? { repeat() {} } : posts({ msgtype: 'text', text: { content } })),
      mentions: (text: string) => posts({ msgtype: 'text', text: { content: `@Holdfast ${text}` } }),
      sends({ name, bytes }: { name: string; bytes: Buffer }) {
        const key = randomBytes(32);
        const url = `${server.url}/${randomUUID()}?sign=${randomUUID()}`;
        downloads.set(url, { name, sealed: seal(bytes, key) });
        return posts({ msgtype: 'file', file: { url, aeskey: key.toString('base64').replace(/=+$/, '') } });
      },
    };
  }

  return {
    name: 'wecom',
    settings: { WECOM_BOT_ID: BOT.id, WECOM_SECRET: BOT.secret, WECOM_API_ROOT: server.url },
    can: { buttons: false, edits: false, filesIn: true, filesOut: true },
    everyone: '<@all> @all @所有人',
    pings,
    refusals,
    userId: (number: number) => `Member${number}`,
    direct: (userId: string) => seat(userId),
    group() {
      const chatid = `wr${randomUUID()}`;
      return (userId: string) => seat(userId, chatid);
    },
    isConnected: () => socket !== undefined,
    drop() {
      socket?.terminate();
      socket = undefined;
    },
    takeOver: () => takeOver(),
    failSends(on: boolean, errcode = -1) {
      staged = on ? { errcode, errmsg: 'system busy' } : undefined;
    },
    expire: () => downloads.clear(),
    close: server.close,
  };
}
