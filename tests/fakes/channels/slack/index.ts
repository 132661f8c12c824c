// Slack's Web API and Socket Mode on loopback. It has no rate limit: stage one with `intercept`.
import type { FakePlatform } from '../platform.ts';
import { startPushing } from '../pushing.ts';
import { BOT, methodsOver, Refusal, Workspace } from './methods.ts';

const BOT_TOKEN = 'xoxb-1-fake-bot-token';
const APP_TOKEN = 'xapp-1-fake-app-token';

/** What Slack's client makes of typed text. */
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export async function slackPlatform() {
  const workspace = new Workspace();
  const { channels, messages, files } = workspace;
  const methods = { ...methodsOver(workspace), 'apps.connections.open': () => ({ url: wire.socketUrl() }) };

  async function answer(request: Request): Promise<Response> {
    const [, area, name] = new URL(request.url).pathname.split('/');
    const token = request.headers.get('authorization')?.replace('Bearer ', '');
    if (area === 'files-pri') return new Response(token === BOT_TOKEN ? files.get(name).bytes : '<html>Sign in</html>');
    if (area === 'upload') {
      const bytes = Buffer.from(await request.arrayBuffer());
      if (bytes.length !== files.get(name)?.length) return new Response('', { status: 400 });
      files.get(name).bytes = bytes;
      return new Response(`OK - ${bytes.length}`);
    }

    const args = Object.fromEntries(new URLSearchParams(await request.text()));
    const staged = slack.intercept?.(name, args);
    if (staged) return staged;
    try {
      if (token !== BOT_TOKEN && token !== APP_TOKEN) throw new Refusal('invalid_auth');
      if ((token === APP_TOKEN) !== (name === 'apps.connections.open')) throw new Refusal('not_allowed_token_type');
      if (!Object.hasOwn(methods, name)) throw new Refusal('unknown_method');
      return Response.json({ ok: true, ...methods[name](args) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      slack.refusals.push(`${name}: ${error.message}`);
      return Response.json({ ok: false, error: error.message });
    }
  }

  const wire = await startPushing({
    answer,
    greet: (socket) => socket.send(JSON.stringify({ type: 'hello', num_connections: 1 })),
    hear(frame) {
      const { envelope_id: id, payload: answer } = JSON.parse(String(frame));
      return { id, answer };
    },
  });
  workspace.url = wire.url;

  function pushEvent(event: object) {
    const payload = { type: 'event_callback', event_id: `Ev${workspace.timestamp()}`, event };
    let attempt = 0;
    function repeat() {
      const id = crypto.randomUUID();
      wire.push(id, () => [JSON.stringify({ type: 'events_api', envelope_id: id, payload, retry_attempt: attempt++ })]);
    }
    repeat();
    return { repeat };
  }

  function pushOnce(type: string, payload: object) {
    const id = crypto.randomUUID();
    wire.pushOnce([JSON.stringify({ type, envelope_id: id, payload, accepts_response_payload: true })]);
    return id;
  }

  function seat(channel: string, user: string, thread_ts?: string) {
    const own = () => messages.filter((message) => message.channel === channel && message.user === BOT.user_id);
    const slash = (text: string, channel_id = channel) =>
      pushOnce('slash_commands', {
        command: '/holdfast',
        text,
        user_id: user,
        channel_id,
        trigger_id: crypto.randomUUID(),
      });

    function posts(fields: object) {
      const parent_user_id = messages.find(({ ts }) => ts === thread_ts)?.user;
      const message = {
        type: 'message',
        channel,
        user,
        ts: workspace.timestamp(),
        thread_ts,
        parent_user_id,
        ...fields,
      };
      messages.push(message);
      return { ...pushEvent(message), ts: message.ts, message, thread: () => seat(channel, user, message.ts) };
    }

    return {
      channel,
      posts,
      slash,
      get messages() {
        return own();
      },
      inThread: (ts: string) => seat(channel, user, ts),
      // The client keeps a line that starts with a slash for itself.
      says: (text: string) => posts({ text: escaped(text.replace(/^\//, '!')) }),
      mentions: (text: string) => posts({ text: `<@${BOT.user_id}> ${escaped(text)}` }),
      sends({ name, bytes, url }: { name: string; bytes: Buffer; url?: string }) {
        const id = workspace.addFile({ name, bytes, url, length: bytes.length });
        return posts({ subtype: 'file_share', text: '', files: [{ id, name, size: bytes.length }] });
      },
      presses(label: string) {
        const { ts, thread_ts, actions, buttons } = own().findLast((message) => message.buttons?.includes(label));
        return pushOnce('interactive', {
          type: 'block_actions',
          user: { id: user },
          channel: { id: channel },
          message: { ts, thread_ts },
          actions: [{ ...actions[buttons.indexOf(label)], action_ts: workspace.timestamp() }],
        });
      },
    };
  }

  const slack = {
    name: 'slack',
    settings: { SLACK_BOT_TOKEN: BOT_TOKEN, SLACK_APP_TOKEN: APP_TOKEN, SLACK_API_ROOT: `${wire.url}/api` },
    can: { buttons: true, edits: true, filesIn: true, filesOut: true },
    everyone: '<!channel> <!here|here> @everyone `<!channel>` &lt;!channel&gt; [all](!channel) <!subteam^S1>',
    pings: workspace.pings,
    refusals: [] as string[],
    wire,
    workspace,
    pushEvent,
    /** What it returns is the answer, and the call has no effect. */
    intercept: undefined as ((method: string, args: Record<string, string>) => Response | undefined) | undefined,
    userId: (number: number) => `U${1000 + number}`,
    direct(user: string) {
      channels.add(`D${user}`);
      return seat(`D${user}`, user);
    },
    group() {
      const channel = `C${channels.size}`;
      channels.add(channel);
      return (user: string) => seat(channel, user);
    },
    isConnected: wire.isConnected,
    drop: wire.drop,
    failSends(on: boolean) {
      slack.intercept = (method) =>
        on && method === 'chat.postMessage' ? new Response('', { status: 503 }) : undefined;
    },
    expire() {},
    close: wire.close,
  };
  return slack satisfies FakePlatform;
}
