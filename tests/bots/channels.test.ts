// What every channel must do, through its real SDK. One service runs them all, and each case runs on all at once.
// They are reached through a real proxy, where one is installed.
// CHANNELS=discord,slack narrows it to some.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderUnicodeCompact } from 'uqr';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { platforms } from '../fakes/channels/index.ts';
import { advertised } from '../fakes/channels/loopback.ts';
import type { FakePlatform, Seat } from '../fakes/channels/platform.ts';
import { calls, held, type Reply, type ScriptedModel, says, startModel } from '../fakes/model/index.ts';
import { allFar, FAR_HOST, noProxies, startProxy } from '../harness/proxies.ts';
import { prepareService, type Service } from '../harness/service.ts';
import { until } from '../harness/wait.ts';

const NAMES = process.env.CHANNELS?.split(',') ?? Object.keys(platforms);
const ALLOWED = 30;
const PROGRESS = /^(⏳|⏸|✓ Done|✗ Failed|⏹ Stopped after|Got it)/;
const LINK_CODE_SENT = 'You are now linked';
const pay = calls('execute_command', { command: 'echo paid | tee -a ledger' });

let model: ScriptedModel;
let service: Service;
let channels: ReturnType<typeof channelOn>[];
/** The replies to each request that a test has made, by its words. */
const scripts = new Map<string, Reply[]>();

function channelOn(platform: FakePlatform) {
  let users = 0;
  let strangers = ALLOWED;
  const owed = `
    with mine as (select id from chats where channel = $1)
    select from tasks where chat_id in (table mine) and state in ('open', 'queued')
    union all select from outbox where chat_id in (table mine) and state = 'pending'`;

  function at(seat: Seat) {
    const said = () => seat.messages.map(({ text }) => text).filter((text) => text && !PROGRESS.test(text));
    const sees = (wanted: string) =>
      until(`${platform.name} shows "${wanted}"`, () =>
        seat.messages.findLast(({ text }) => text?.includes(wanted)),
      ).catch((error) => expect.fail(`${error.message} It shows ${JSON.stringify(said())}.`));
    const numberOf = async (label: string) => new RegExp(`/(\\d+) ${label}`).exec((await sees(label)).text)[1];
    return {
      seat,
      said,
      sees,
      numberOf,
      /** By its button, or else by its number. */
      async chooses(label: string) {
        return platform.can.buttons ? seat.presses(label) : seat.says(`/${await numberOf(label)}`);
      },
      /** Waits until the bot has dealt with all that was sent here before. Its reply is left in `said()`. */
      async catchesUp() {
        seat.says('/pin');
        await sees('No rule is pinned');
      },
    };
  }

  return {
    platform,
    name: platform.name,
    at,
    newId: () => platform.userId(++users),
    strangerId: () => platform.userId(++strangers),
    user: () => at(platform.direct(platform.userId(++users))),
    /** Words for a request, to which the model will give these replies. */
    task(words: string, ...replies: Reply[]) {
      scripts.set(`${words} on ${platform.name}`, replies);
      return `${words} on ${platform.name}`;
    },
    atRest: () =>
      until(`${platform.name} is at rest`, async () => (await service.sql(owed, platform.name)).length === 0),
  };
}

const requestsWith = (words: string) => model.requests.filter(({ messages }) => messages[0].text.includes(words));
const resultsOf = (words: string) =>
  requestsWith(words)
    .at(-1)
    .messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));

/** Every channel gets to its end, and the failure names each that fell short. */
async function onEach<T>(work: (channel: (typeof channels)[number], index: number) => Promise<T>): Promise<T[]> {
  const outcomes = await Promise.allSettled(channels.map(work));
  const errors = outcomes.flatMap((outcome, index) => {
    if (outcome.status === 'fulfilled') return [];
    outcome.reason.message = `${channels[index].name}: ${outcome.reason.message}`;
    return outcome.reason;
  });
  if (errors.length > 0) throw errors.length > 1 ? new AggregateError(errors, errors.join('\n')) : errors[0];
  return outcomes.map((outcome) => outcome.value);
}

const connected = () =>
  onEach(({ name, platform }) =>
    until(`${name} is connected`, async () => platform.isConnected() && (await service.health()).checks[name].ok),
  );

beforeAll(async () => {
  model = await startModel();
  model.script = ({ messages }) => {
    const [, replies] = scripts.entries().find(([words]) => messages[0].text.includes(words)) ?? [];
    return replies?.[messages.filter(({ role }) => role === 'assistant').length];
  };
  const proxy = noProxies ? undefined : await startProxy('socks5');
  if (proxy) advertised.host = FAR_HOST;
  const started = await Promise.all(NAMES.map((name) => platforms[name]())).finally(() => {
    advertised.host = '127.0.0.1';
  });
  channels = started.map(channelOn);
  const settings = started.map(({ name, settings, userId }) => ({
    ...(proxy ? allFar(settings) : settings),
    [`${name.toUpperCase()}_ALLOWED_USERS`]: Array.from({ length: ALLOWED }, (_, index) => userId(index + 1)).join(),
  }));
  service = prepareService(Object.assign({}, model.settings, ...settings), { all_proxy: proxy?.url });
  writeFileSync(join(service.home, 'permissions.yaml'), 'rules:\n  - action: ask\n    command: tee\n');
  await service.start();
  await onEach(async ({ platform }) => platform.setUp?.(service));
  await connected();
  return () => proxy?.[Symbol.dispose]();
});

beforeEach(({ onTestFailed }) => {
  const logged = service.log.length;
  onTestFailed(() => console.error(service.log.slice(logged)));
});

afterEach(() => {
  expect(model.refusals.splice(0)).toEqual([]);
  expect(channels.flatMap(({ name, platform }) => platform.refusals.map((why) => `${name}: ${why}`))).toEqual([]);
});

afterAll(async () => {
  await service?.dispose();
  await Promise.all([model.close(), ...channels.map(({ platform }) => platform.close())]);
});

test('a task is answered once though its event comes twice, and a long answer arrives whole, fenced in every part', () =>
  onEach(async ({ user, task, atRest }) => {
    const lines = Array.from({ length: 260 }, (_, index) => `line${index} ${'长答案'.repeat(8)}`);
    const ada = user();
    const words = task('Write 1 < 2 & more', says(`Here:\n\n\`\`\`text\n${lines.join('\n')}\n\`\`\`\n\nThe end.`));
    const event = ada.seat.says(words);
    await ada.sees('The end.');
    event.repeat();
    await ada.catchesUp();
    await atRest();

    expect(requestsWith(words)).toHaveLength(1);
    expect(ada.said().flatMap((text) => text.match(/line\d+ [长答案]+/g) ?? [])).toEqual(lines);
    expect(ada.said().filter((text) => text.split('```').length % 2 === 0)).toEqual([]);
    expect(ada.said().slice(-2)).toEqual([
      expect.stringMatching(/The end\.$/),
      expect.stringContaining('No rule is pinned'),
    ]);
  }));

test('a stranger is told their id once and costs nothing, until a code links them to an account', () =>
  onEach(async ({ platform, at, strangerId, name }) => {
    const id = strangerId();
    const eve = at(platform.direct(id));
    eve.seat.says(`Hello from ${name}`);
    await eve.sees('This bot is private');
    eve.seat.says('/status');
    eve.seat.says((await service.client.call('POST /account/link-codes')).code);
    await eve.sees(LINK_CODE_SENT);
    await eve.catchesUp();

    expect(eve.said()).toEqual([id, LINK_CODE_SENT, 'No rule is pinned'].map((text) => expect.stringContaining(text)));
    expect(requestsWith(`Hello from ${name}`)).toEqual([]);
  }));

test('/stop ends a task', () =>
  onEach(async ({ user, task, atRest }) => {
    const ada = user();
    const reply = held(says('Too late.'));
    ada.seat.says(task('Think', reply));
    await reply.reached;
    ada.seat.says('/stop');
    await atRest();
    reply.release();

    expect(ada.said()).toEqual([expect.stringMatching(/^⏹/)]);
  }));

test('a group is answered on a mention, never has everyone notified, and lets no other member approve', () =>
  onEach(async ({ platform, at, newId, task, atRest, name }) => {
    if (!platform.group) return;
    const member = platform.group();
    const [ada, bob] = [newId(), newId()].map((id) => at(member(id)));
    bob.seat.says(`Chatter on ${name}`);
    const words = task('Pay for us', pay, says(`Not paid. ${platform.everyone}`));
    ada.seat.mentions(words);
    await ada.sees('May I run');

    const choose = async (who, label) =>
      platform.can.buttons ? who.seat.presses(label) : who.seat.mentions(`/${await who.numberOf(label)}`);
    await choose(bob, 'Allow once');
    if (!platform.can.buttons) await bob.sees('Only the person who gave this task');
    await choose(ada, 'Deny');
    await ada.sees('Not paid.');
    await atRest();

    expect(resultsOf(words)).toEqual([expect.stringContaining('the user denied it')]);
    expect(model.requests.filter(({ raw }) => raw.includes(`Chatter on ${name}`))).toEqual([]);
    expect(platform.pings).toEqual([]);
  }));

test('with no buttons, a bare number chooses only what was just offered', () =>
  onEach(async ({ platform, user, task, atRest }) => {
    if (platform.can.buttons) return;
    const ada = user();
    const words = task('Count', says('Noted.'));
    ada.seat.says('/mode');
    const number = await ada.numberOf('Plain chat');
    await atRest();
    const event = ada.seat.says(number);
    await ada.sees('I only talk');

    // The offer is no longer the last message, so the same number is now something said to the model.
    event.repeat();
    scripts.get(words).push(says('A fine number.'));
    ada.seat.says(words);
    await ada.sees('Noted.');
    ada.seat.says(number);
    await ada.sees('A fine number.');
    expect(ada.said().slice(1)).toEqual([expect.stringContaining('I only talk'), 'Noted.', 'A fine number.']);
  }));

test('a question that holds a NUL is answered by its number', () =>
  onEach(async ({ platform, user, task }) => {
    if (platform.can.buttons) return;
    const ada = user();
    ada.seat.says(
      task('Ask', calls('ask_user', { question: 'Which\0way?', options: ['Left', 'Right'] }), says('Turned.')),
    );
    ada.seat.says(`/${await ada.numberOf('Right')}`);
    await ada.sees('Turned.');
  }));

test('a file comes in, and one goes out or is pointed to', () =>
  onEach(async ({ platform, user, task, name }) => {
    const { filesIn, filesOut } = platform.can;
    const bytes = Buffer.from(`quiet words for ${name}\n`.repeat(100));
    const send = (request) => {
      const path = /saved as (\S+)\]/.exec(request.messages[0].text)?.[1] ?? 'made.txt';
      return calls('send_file_to_user', { path, caption: 'Yours' });
    };
    const ada = user();
    if (filesIn) {
      scripts.set(`${name}-notes.txt`, [send, says('Sent.')]);
      ada.seat.sends({ name: `${name}-notes.txt`, bytes });
    } else {
      ada.seat.says(
        task('Make one', calls('write_file', { path: 'made.txt', content: `${bytes}` }), send, says('Sent.')),
      );
    }
    await ada.sees('Sent.');

    await ada.sees('Yours');
    if (filesOut) expect(ada.seat.messages.flatMap(({ file }) => (file ? `${file.bytes}` : []))).toEqual([`${bytes}`]);
    else await ada.sees('in the web app');
  }));

test('a thread is told once what it hangs on', () =>
  onEach(async ({ platform, at, newId, task }) => {
    const thread = platform.group?.()(newId()).says('The build is red').thread?.();
    if (!thread) return;
    const words = task('Say why', says('A typo.'), says('In main.'));
    thread.mentions(words);
    await at(thread).sees('A typo.');
    thread.mentions('Where?');
    await at(thread).sees('In main.');

    const asked = requestsWith(words)
      .at(-1)
      .messages.filter(({ role }) => role === 'user');
    expect(asked.map(({ text }) => text.includes('> The build is red'))).toEqual([true, false]);
  }));

const channelNamed = (wanted: string) => channels.find(({ name }) => name === wanted);

test.runIf(NAMES.includes('wecom'))(
  'a file from WeCom is kept, though its address runs out during a step',
  async () => {
    const { platform, user, task } = channelNamed('wecom');
    const ada = user();
    const thought = held(says('Nearly.'));
    const words = task('Wait for a file', thought, says('Got the file.'));
    ada.seat.says(words);
    await thought.reached;
    ada.seat.sends({ name: '报告.txt', bytes: Buffer.from('Kept in time.') });
    await until('it is stored', () => ada.seat.messages.some(({ text }) => text.startsWith('Got it')));
    platform.expire();
    thought.release();
    await ada.sees('Got the file.');

    expect(requestsWith(words).at(-1).messages.at(-1).text).toMatch(/saved as \S+\/报告\.txt/);
  },
);

test.runIf(NAMES.includes('wechat'))(
  'whoever scans the code of `holdfast login wechat` is the owner there',
  async () => {
    const { platform, at, strangerId } = channelNamed('wechat');
    const { phone } = platform;
    const id = strangerId();
    const login = service.command('login', 'wechat');
    let screen = '';
    login.process.stdout.on('data', (text) => {
      screen += text;
    });
    const shows = (text: string) => until(`it prints "${text}"`, () => screen.includes(text));

    await shows('Scan this with WeChat');
    phone.letsExpire();
    await shows('That code has run out');
    // The same server under another scheme is another origin, and one that would not answer.
    phone.redirects(new URL(platform.settings.WECHAT_API_ROOT).host);
    await shows('Scanned');
    phone.scans(id, '42');
    login.process.stdin.write('41\n42\n');
    await until('the number is taken', () => phone.status() === 'scaned');
    phone.confirms();
    expect(await login).toMatchObject({ code: 0, stdout: expect.stringMatching(/That was not it.*Signed in/s) });
    expect(screen).toContain(renderUnicodeCompact(phone.newestQr(), { border: 2 }));

    await at(platform.direct(id)).catchesUp();
    const owners = 'select from identities join people on id = person_id where is_owner and external_id = $1';
    expect(await service.sql(owners, id)).toHaveLength(1);
    expect(screen + service.log).not.toContain(platform.token());
    const garbled = service.client.call('POST /wechat/sign-in', { body: { ticket: 'garbled' } });
    await expect(garbled).rejects.toThrow('not the ticket of a sign-in');
  },
);

test('a dropped connection is made anew', () =>
  onEach(async ({ platform, user }) => {
    platform.drop();
    await until('it is connected again', () => platform.isConnected());
    await user().catchesUp();
  }));

test('an answer, an approval, a running task and the way to a chat all outlast kill -9', async () => {
  const before = await onEach(async ({ name, platform, user, task }) => {
    const [payer, waiter, thinker, sleeper] = [user(), user(), user(), user()];
    const [answer, thought] = [held(says('Kept for you.')), held(says('Thought through.'))];
    payer.seat.says(task('Pay once', pay, says('Paid.')));
    await Promise.all([payer.sees('May I run'), sleeper.catchesUp()]);
    const pending = `select message from outbox join chats on chats.id = chat_id where channel = $1 and state = 'pending'`;
    await until('all is confirmed', async () => (await service.sql(pending, name)).length === 0);
    const [chat] = await service.sql(
      `select chat_id from outbox join chats on chats.id = chat_id
       where channel = $1 and message::text like '%No rule is pinned%' order by outbox.id desc`,
      name,
    );

    waiter.seat.says(task('Answer later', answer));
    thinker.seat.says(task('Think long', thought));
    await Promise.all([answer.reached, thought.reached]);
    platform.failSends(true);
    answer.release();
    await until('the answer waits', async () => (await service.sql(`${pending} and attempts > 0`, name)).length > 0);
    return { payer, waiter, thinker, sleeper, thought, chatId: chat.chat_id };
  });

  await service.kill();
  await service.sql(
    `update events set at = at - interval '20 s' where task_id in (select id from tasks where state = 'open')`,
  );
  for (const { platform } of channels) {
    platform.failSends(false);
    platform.expire();
  }
  await service.start();
  await connected();

  await onEach(async ({ name, platform, atRest }, index) => {
    const { payer, waiter, thinker, sleeper, thought, chatId } = before[index];
    const reminder = { kind: 'text', text: 'Water the plants', when: { kind: 'once', delaySecs: 1 }, chatId } as const;
    await service.client.call('POST /reminders', { body: reminder });
    await Promise.all([payer.chooses('Allow once'), thinker.sees('Working')]);
    thought.release();
    await Promise.all([payer.sees('Paid.'), thinker.sees('Thought through.'), sleeper.sees('Water the plants')]);
    await atRest();

    expect(waiter.said()).toEqual(['Kept for you.']);
    expect(resultsOf(`Pay once on ${name}`)).toEqual(['paid\n[Exit code 0.]']);
    // The outcome is written into the question where that can be edited, and follows it where not.
    const question = platform.can.edits ? [/May I run.*Allowed once by/s] : [/May I run/, /^Allowed once by/];
    expect(payer.said()).toEqual([...question, /^Paid\.$/].map((text) => expect.stringMatching(text)));
    expect(payer.seat.messages.flatMap(({ buttons = [] }) => buttons)).not.toContain('Allow once');
    if (!platform.can.edits) expect(thinker.seat.messages).toHaveLength(2);
    const bot = (await service.client.call('GET /bots')).find((known) => known.name === name);
    expect(bot).toMatchObject({ ok: true, lastError: { cause: expect.any(String) } });
  });
}, 180_000);
