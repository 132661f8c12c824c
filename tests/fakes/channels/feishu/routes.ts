import { Refusal, render } from './cards.ts';

export const APP = {
  id: 'cli_a1b2c3d4e5f60718',
  secret: 'fake-feishu-app-secret',
  openId: 'ou_bot',
  name: 'Hold Fast',
};

const MAX_CARD_BYTES = 30_000;
const MAX_FILE_BYTES = 30 * 2 ** 20;

export class Tenant {
  readonly chats = new Set<string>();
  /** People's and the bot's. */
  readonly messages = [];
  readonly files = new Map<string, { name: string; bytes: Buffer; type: string }>();
  readonly pings: string[] = [];
  #count = 0;

  newId(prefix: string): string {
    return `${prefix}_${++this.#count}`;
  }
}

export const directChatOf = (openId: string) => `oc_with_${openId}`;

function found<T>(value: T, code: number, message: string): T {
  if (!value) throw new Refusal(code, message);
  return value;
}

/** The SDK gives an uploaded part no file name, and Node would then read it as text. */
async function formIn(request: Request) {
  const sent = Buffer.from(await request.arrayBuffer()).toString('latin1');
  const named = sent.replace(/ name="(file|image)"(?=\r\n)/, '$&; filename="part"');
  return Object.fromEntries(await new Response(Buffer.from(named, 'latin1'), { headers: request.headers }).formData());
}

/** By method and path under /open-apis/. Each gives the `data` of its answer, or a whole response. */
export function routesOver(tenant: Tenant): Record<string, (request: Request, ...path: string[]) => unknown> {
  const { chats, messages, files } = tenant;
  const messageAt = (id: string) =>
    found(
      messages.find(({ message_id }) => message_id === id),
      230011,
      'The message was withdrawn.',
    );
  const query = (request: Request, name: string) => new URL(request.url).searchParams.get(name);

  function shown(body: { msg_type: string; content: string }) {
    if (body.msg_type !== 'interactive') {
      const { file_key, image_key } = JSON.parse(body.content);
      const file = files.get(file_key ?? image_key);
      const wanted = { image: 'image', audio: 'opus', file: 'stream' }[body.msg_type];
      return { text: '', file: found(file?.type === wanted && file, 230055, 'The type of file upload does not match') };
    }
    found(Buffer.byteLength(JSON.stringify(body)) <= MAX_CARD_BYTES, 230025, 'The message content reaches its limit.');
    const card = render(body.content);
    if (card.mentionsEveryone) tenant.pings.push(card.text);
    return card;
  }

  function post(body: { msg_type: string; content: string; uuid?: string }, place: object) {
    const earlier = body.uuid && messages.find(({ uuid }) => uuid === body.uuid);
    const message = earlier || { ...body, ...place, ...shown(body), message_id: tenant.newId('om'), from: APP.id };
    if (!earlier) messages.push(message);
    return { message_id: message.message_id };
  }

  async function upload(prefix: string, blob: Blob, name: string, type: string) {
    found(blob.size > 0, 234010, "File's size can't be 0.");
    found(blob.size <= MAX_FILE_BYTES, 234006, 'The file size exceed the max value.');
    const key = tenant.newId(prefix);
    files.set(key, { name, type, bytes: Buffer.from(await blob.arrayBuffer()) });
    return key;
  }

  return {
    'GET bot/v3/info': () => Response.json({ code: 0, msg: 'ok', bot: { open_id: APP.openId, app_name: APP.name } }),
    'GET contact/v3/users/:': (_, id) => ({ user: { name: `Person ${id}` } }),
    'GET im/v1/chats/:': () => ({ name: 'Team' }),

    async 'POST im/v1/messages'(request) {
      const body = await request.json();
      const chat_id = query(request, 'receive_id_type') === 'open_id' ? directChatOf(body.receive_id) : body.receive_id;
      found(chats.has(chat_id), 230002, 'The bot can not be outside the group.');
      return post(body, { chat_id });
    },
    async 'POST im/v1/messages/:/reply'(request, id) {
      const body = await request.json();
      return post(body, { chat_id: messageAt(id).chat_id, root_id: body.reply_in_thread ? id : undefined });
    },
    async 'PATCH im/v1/messages/:'(request, id) {
      const message = messageAt(id);
      found(message.msg_type === 'interactive', 230001, 'This message is NOT a card.');
      const { content } = await request.json();
      Object.assign(message, { content }, shown({ msg_type: 'interactive', content }));
      return {};
    },
    'GET im/v1/messages/:'(_, id) {
      const bundled = messages.filter(({ upper_message_id }) => upper_message_id === id);
      const items = [messageAt(id), ...bundled].map(({ message_id, upper_message_id, msg_type, content, from }) => ({
        message_id,
        upper_message_id,
        msg_type,
        body: { content },
        sender: { id: from, sender_type: from === APP.id ? 'app' : 'user' },
      }));
      return { items };
    },
    'GET im/v1/messages/:/resources/:'(request, id, key) {
      const isThere =
        messageAt(id).content.includes(key) && key.startsWith('img') === (query(request, 'type') === 'image');
      return new Response(found(isThere && files.get(key), 234003, 'File not in message.').bytes);
    },

    async 'POST im/v1/files'(request) {
      const { file, file_name, file_type } = await formIn(request);
      return { file_key: await upload('file', file, file_name, file_type) };
    },
    async 'POST im/v1/images'(request) {
      const { image } = await formIn(request);
      found(/PNG|JFIF|GIF8|WEBP/.test(await image.slice(0, 12).text()), 234011, "Can't recognize image format.");
      return { image_key: await upload('img', image, 'image', 'image') };
    },
  };
}
