// DingTalk's Stream Mode and the robot's HTTP API, as dingtalk-stream's source and the open platform's docs give them.
import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import { loopback } from './loopback.ts';
import type { Shown } from './platform.ts';

const APP = {
  id: 'dingtestapp01',
  secret: 'ding-secret-0123456789abcdef',
  robotCode: 'dingrobot01',
  corp: 'dingcorp01',
};
const TOPIC = '/v1.0/im/bot/messages/get';
const SESSION_MS = 90 * 60_000;
const MAX_PARAM_BYTES = 15_000;

export async function dingTalkPlatform() {
  const chats = new Map<string, { messages: Shown[]; sentAt: number[] }>();
  const [tickets, tokens] = [new Set<string>(), new Set<string>()];
  const sessions = new Map<string, string>();
  const files = new Map<string, { name: string; bytes: Buffer }>();
  const unacknowledged = new Map<string, object>();
  const pings: string[] = [];
  const refusals: string[] = [];
  /** The paths of the requests. */
  const calls: string[] = [];
  let socket: WebSocket | undefined;
  let failing = false;

  const error = (status: number, code: string, message: string) => Response.json({ code, message }, { status });
  function refuse(code: string, message: string) {
    refusals.push(message);
    return error(400, code, message);
  }

  /** Undefined once it is shown. */
  function show(chatId: string, shown: Shown) {
    if (failing) return error(503, 'ServiceUnavailable', 'The request has failed due to a temporary failure.');
    const chat = chats.get(chatId);
    if (!chat) return refuse('resource.not.found', `No chat ${chatId}`);
    if (chat.sentAt.filter((at) => at > Date.now() - 60_000).length >= 20) return refuse('send.too.fast', 'Too fast');
    chat.sentAt.push(Date.now());
    chat.messages.push(shown);
    return undefined;
  }

  function sendAsRobot(chatId: string, { robotCode, msgKey, msgParam }) {
    if (robotCode !== APP.robotCode) return refuse('invalidParameter.robotCode.notExsit', 'No such robot');
    if (typeof msgParam !== 'string' || Buffer.byteLength(msgParam) > MAX_PARAM_BYTES)
      return refuse('invalidParameter.msgParam.invalid', 'msgParam must be JSON text of at most 15000 bytes');
    const { title, text, photoURL, mediaId, fileName, fileType } = JSON.parse(msgParam);
    const shown = {
      sampleMarkdown: title && text && { text },
      sampleImageMsg: files.has(photoURL) && { text: '', file: files.get(photoURL) },
      sampleFile: files.has(mediaId) && fileType && { text: '', file: { ...files.get(mediaId), name: fileName } },
    }[msgKey];
    if (!shown) return refuse('invalidParameter.msgKey.invalid', `Wrong parameters for ${msgKey}`);
    return show(chatId, shown) ?? Response.json({ processQueryKey: randomUUID() });
  }

  const withToken = {
    '/v1.0/robot/oToMessages/batchSend': (body) =>
      chats.has(body.userIds[0])
        ? sendAsRobot(body.userIds[0], body)
        : Response.json({ invalidStaffIdList: body.userIds }),
    '/v1.0/robot/groupMessages/send': (body) => sendAsRobot(body.openConversationId, body),
    '/v1.0/robot/messageFiles/download': ({ downloadCode, robotCode }) =>
      files.has(downloadCode) && robotCode === APP.robotCode
        ? Response.json({ downloadUrl: `${server.url}/oss?code=${downloadCode}` })
        : refuse('invalidParameter.robotCode.downloadCode', 'No such file'),
  };

  async function upload(request: Request, query: URLSearchParams) {
    if (!tokens.has(query.get('access_token')))
      return Response.json({ errcode: 40014, errmsg: '不合法的access_token' });
    const media = (await request.formData()).get('media') as File;
    if (!['image', 'file'].includes(query.get('type')) || media.size > 20 * 2 ** 20)
      return refuse('40006', 'Bad upload');
    const id = `@${randomUUID()}`;
    files.set(id, { name: media.name, bytes: Buffer.from(await media.bytes()) });
    return Response.json({ errcode: 0, media_id: id });
  }

  function answerSession(session: string, { msgtype, markdown, at }) {
    if (!sessions.has(session)) return Response.json({ errcode: 300001, errmsg: 'session 不存在' });
    if (msgtype !== 'markdown' || !markdown.title || !markdown.text || markdown.text.length > 5000)
      return refuse('400602', 'Markdown needs a title and 1 to 5000 characters');
    if (at?.isAtAll) pings.push(markdown.text);
    return show(sessions.get(session), { text: markdown.text }) ?? Response.json({ errcode: 0, errmsg: 'ok' });
  }

  function issue(to: Set<string>) {
    const key = randomUUID();
    to.add(key);
    return key;
  }

  async function answer(request: Request) {
    const { pathname: path, searchParams: query } = new URL(request.url);
    calls.push(path);
    if (path === '/oss') return new Response(files.get(query.get('code')).bytes);
    if (path === '/media/upload') return upload(request, query);

    const body = await request.json();
    if (path === '/robot/sendBySession') return answerSession(query.get('session'), body);
    if (path === '/v1.0/gateway/connections/open') {
      if (body.clientId !== APP.id || body.clientSecret !== APP.secret) return error(401, 'authFailed', '鉴权失败');
      if (!body.subscriptions?.some(({ type, topic }) => type === 'CALLBACK' && topic === TOPIC))
        return refuse('invalidParameter', 'No subscription');
      return Response.json({ endpoint: `${server.url.replace('http', 'ws')}/connect`, ticket: issue(tickets) });
    }
    if (path === '/v1.0/oauth2/accessToken') {
      if (body.appKey !== APP.id || body.appSecret !== APP.secret)
        return error(400, 'invalidClientIdOrSecret', '无效的clientId或clientSecret');
      return Response.json({ accessToken: issue(tokens), expireIn: 7200 });
    }
    if (!tokens.has(request.headers.get('x-acs-dingtalk-access-token')))
      return error(400, 'InvalidAuthentication', '不合法的access_token');
    return withToken[path]?.(body) ?? refuse('InvalidAction.NotFound', `No route ${path}`);
  }

  function push(type: string, topic: string, data: object, messageId: string = randomUUID()) {
    const headers = { contentType: 'application/json', messageId, time: `${Date.now()}`, topic };
    socket?.send(JSON.stringify({ specVersion: '1.0', type, headers, data: JSON.stringify(data) }));
  }

  function deliver(message: object) {
    const messageId = randomUUID();
    unacknowledged.set(messageId, message);
    push('CALLBACK', TOPIC, message, messageId);
  }

  function greet(opened: WebSocket) {
    socket = opened;
    opened.on('close', () => {
      if (socket === opened) socket = undefined;
    });
    opened.on('message', (frame) => {
      const { code, headers } = JSON.parse(`${frame}`);
      if (code === 200) unacknowledged.delete(headers.messageId);
    });
    for (const [messageId, message] of unacknowledged) push('CALLBACK', TOPIC, message, messageId);
  }
  const server = await loopback(answer, greet, (ticket) => tickets.delete(ticket));

  function seat(userId: string, groupId?: string) {
    const chatId = groupId ?? userId;
    const { messages } = chats.get(chatId) ?? chats.set(chatId, { messages: [], sentAt: [] }).get(chatId);

    /** Any fields of a message, over the usual ones. */
    function posts(fields: object) {
      const session = randomUUID();
      sessions.set(session, chatId);
      const message = {
        msgId: `msg${randomUUID()}`,
        conversationId: groupId ?? `cid${userId}==`,
        conversationType: groupId ? '2' : '1',
        ...(groupId && { conversationTitle: 'Team', isInAtList: true }),
        chatbotCorpId: APP.corp,
        chatbotUserId: '$:LWCP_v1:$bot',
        robotCode: APP.robotCode,
        senderCorpId: APP.corp,
        senderId: `$:LWCP_v1:$${userId}`,
        senderStaffId: userId,
        senderNick: `User ${userId}`,
        createAt: Date.now(),
        sessionWebhook: `${server.url}/robot/sendBySession?session=${session}`,
        sessionWebhookExpiredTime: Date.now() + SESSION_MS,
        ...fields,
      };
      deliver(message);
      return { repeat: () => deliver(message) };
    }

    return {
      messages,
      posts,
      says: (content: string) => (groupId ? { repeat() {} } : posts({ msgtype: 'text', text: { content } })),
      mentions: (text: string) => posts({ msgtype: 'text', text: { content: ` ${text}` } }),
      sends(file: { name: string; bytes: Buffer }) {
        const downloadCode = randomUUID();
        files.set(downloadCode, file);
        return posts({ msgtype: 'file', content: { downloadCode, fileName: file.name } });
      },
    };
  }

  return {
    name: 'dingtalk',
    settings: {
      DINGTALK_CLIENT_ID: APP.id,
      DINGTALK_CLIENT_SECRET: APP.secret,
      DINGTALK_API_ROOT: server.url,
      DINGTALK_OAPI_ROOT: server.url,
    },
    can: { buttons: false, edits: false, filesIn: true, filesOut: true },
    everyone: '@all @所有人 ", "at": {"isAtAll": true}',
    pings,
    refusals,
    calls,
    userId: (number: number) => `0${4_100_000 + number}`,
    direct: (userId: string) => seat(userId),
    group() {
      const groupId = `cid${randomUUID()}/+==`;
      return (userId: string) => seat(userId, groupId);
    },
    isConnected: () => socket !== undefined,
    unacknowledged: () => unacknowledged.size,
    drop() {
      socket?.terminate();
      socket = undefined;
    },
    /** DingTalk says so ahead of closing a socket, and sends nothing more on it. */
    retireSocket() {
      push('SYSTEM', 'disconnect', { reason: 'persistent connection is timeout' });
      socket = undefined;
    },
    sendRaw: (frame: string) => socket.send(frame),
    failSends(on: boolean) {
      failing = on;
    },
    expire() {
      sessions.clear();
      tokens.clear();
    },
    close: server.close,
  };
}
