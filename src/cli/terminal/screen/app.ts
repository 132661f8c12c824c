// The interactive terminal: one conversation at a time, and what the person's keys do to it.

import type { Client } from '../../../client/client.ts';
import { sendingOnce } from '../../../client/idempotency.ts';
import { messageOf } from '../../../contracts/problem.ts';
import { isCommand } from '../../../text/slash-command.ts';
import { explanationOf } from '../../errors.ts';
import type { Said } from '../asking.ts';
import { howToAttach } from '../one-shot.ts';
import type { Opened, Opener } from '../opener.ts';
import { shortId } from '../sessions.ts';
import { remark } from './cards.ts';
import { type Desk, listCommands, pickSession, runCommand } from './commands.ts';
import { Feed, isPinned } from './feed.ts';
import { fit, inline } from './lines.ts';
import { Menu } from './menu.ts';
import { FRAME_MS, footerOf, presentOf } from './present.ts';
import { openScreen } from './screen.ts';
import { bad, bold, dim, wary } from './style.ts';

const SETTLE_MS = 1000;

interface TalkOptions {
  client: Client;
  home: string;
  showReasoning?: boolean;
  opener: Opener;
}

/** With no `first`, the person picks a conversation. Returns the exit code. */
export async function talk(options: TalkOptions, first: Opened | undefined): Promise<number> {
  const { client, home, opener, showReasoning = true } = options;
  const commands = await listCommands(client);
  const present = presentOf(showReasoning);
  const ended = Promise.withResolvers<void>();
  const askMenus = new WeakMap<Said, Menu>();
  const once = sendingOnce();
  let feed: Feed | undefined;
  /** The choices that a command has offered. They come before a task's. */
  let offer: Menu | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let isSending = false;

  /** One at a time, so that messages arrive in the order in which they were typed. */
  function act(action: () => Promise<unknown>): void {
    queue = queue
      .then(action)
      .catch((error: unknown) => screen.show(remark(explanationOf(error) ?? messageOf(error), bad)))
      .finally(screen.redraw);
  }

  async function open({ id, notice }: Opened): Promise<Feed> {
    const detail = await client.call('GET /conversations/:id', { params: { id } });
    feed?.[Symbol.dispose]();
    if (feed?.task) screen.show(remark(howToAttach(feed.detail.id)));
    const origin = detail.channel === 'terminal' ? '' : ` · ${detail.channel}`;
    const title = inline(detail.title ? detail.title + origin : 'A new conversation');
    screen.show(({ width }) => [fit(`${bold('Holdfast')} ${dim(`· ${title}`)}`, width)]);
    if (detail.project) screen.show(remark(`Working in ${detail.project}`));
    if (notice) screen.show(remark(notice, wary));

    const opened = new Feed({ client, showReasoning, show: screen.show, onChange: screen.redraw }, detail);
    feed = opened;
    opened.follow(await opened.catchUp()).catch(ended.reject);
    return opened;
  }

  const current = async () => feed ?? open(await opener.begin());

  async function send(text: string): Promise<void> {
    const params = (await current()).detail;
    await once(text, (idempotencyKey) =>
      client.call('POST /conversations/:id/messages', { params, body: { text, from: 'terminal' }, idempotencyKey }),
    );
  }

  function menuOf(ask: Said, { detail: params }: Feed): Menu {
    const choices = (ask.buttons ?? []).map(({ label, data }) => ({
      label,
      async choose() {
        const { result } = await client.call('POST /conversations/:id/presses', { params, body: { data } });
        // A press that counts is shown by its events. These words say why one did not.
        setTimeout(() => feed?.asks.includes(ask) && screen.show(remark(result)), SETTLE_MS);
      },
    }));
    const menu = askMenus.get(ask) ?? new Menu(choices);
    askMenus.set(ask, menu);
    return menu;
  }

  const desk: Desk = {
    client,
    current,
    send,
    leave: ended.resolve,
    show: (drawing) => screen.show(drawing),
    begin: async () => open(await opener.begin()),
    resume: async (id) => open(await opener.resume(id)),
    offer(choices) {
      offer = new Menu(choices);
      return offer;
    },
  };

  const screen = openScreen(home, {
    present: (view, rows) => (feed ? present(feed, view, rows) : []),
    footer: (width) => (feed ? footerOf(feed, width) : fit(dim('Or type a message, to begin anew.'), width)),
    menu() {
      const ask = feed?.asks.find(isPinned) ?? feed?.asks.findLast(({ buttons }) => buttons?.length);
      return offer ?? (feed && ask && menuOf(ask, feed));
    },
    onSubmit(text) {
      offer = undefined;
      if (isCommand(text, commands)) return act(() => runCommand(text, desk, commands));
      isSending = true;
      act(() =>
        send(text)
          .catch((error: unknown) => {
            screen.giveBack(text);
            throw error;
          })
          .finally(() => {
            isSending = false;
          }),
      );
    },
    onChoice({ choose }) {
      offer = undefined;
      act(choose);
    },
    onStop() {
      if (!feed?.connected || !(feed.task || isSending)) return false;
      const params = feed.detail;
      // Asked anew, as the events of a message that was just sent may still be on their way.
      act(async () => {
        const { openTaskId: id } = await client.call('GET /conversations/:id', { params });
        if (id) await client.call('POST /tasks/:id/stop', { params: { id } });
      });
      return true;
    },
    onEscape() {
      offer = undefined;
    },
    // After what was typed before it has been sent.
    onLeave: () => act(async () => ended.resolve()),
  });

  screen.suggest(commands.filter(({ isHidden }) => !isHidden));
  for (const signal of ['SIGHUP', 'SIGTERM', 'SIGINT']) process.once(signal, () => ended.resolve());
  {
    await using _screen = screen;
    using _animation = setInterval(() => feed?.task && screen.redraw(), FRAME_MS);
    act(() => (first ? open(first) : pickSession(desk)));
    await ended.promise.finally(() => feed?.[Symbol.dispose]());
  }

  if (feed?.task) console.log(howToAttach(feed.detail.id));
  else if (feed?.detail.title) console.log(`Continue with: holdfast -c ${shortId(feed.detail.id)}`);
  return 0;
}
