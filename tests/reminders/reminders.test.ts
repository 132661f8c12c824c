import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { forgetChores } from '../../src/temporal/chores.ts';
import { Refusal } from '../fakes/telegram/index.ts';
import { startGitea } from '../harness/gitea.ts';
import { awaitFile, calls, callsAll, fails, says, until, useStack } from '../harness/stack.ts';
import { historyOf, textOf } from '../harness/temporal.ts';

const stack = useStack({
  settings: { REMINDER_MIN_INTERVAL_SECS: 1, REMINDER_SILENT_NO_CHANGE_ENABLED: true },
  environment: { TZ: 'UTC' },
});

const HOURLY = { kind: 'interval', everyHours: 1 };
const sql = (text, ...values) => stack.service.sql(text, ...values);
const call = (route, id, body?) => stack.service.client.call(route, { params: { id }, body });
const act = (id, action, delaySecs?) => call('POST /reminders/:id/actions', id, { action, delaySecs });
const read = (id) => call('GET /reminders/:id', id);
const runsOf = async (id) => (await call('GET /reminders/:id/runs', id)).reverse();
const statesOf = async (id) => (await runsOf(id)).map(({ state }) => state);
const reaches = (id, ...states) => until(`its runs are ${states}`, async () => `${await statesOf(id)}` === `${states}`);
const reminders = async (user = stack.user) =>
  sql('select * from reminders where chat_id = $1 order by created_at', await user.chatId());
const rung = (user = stack.user) => user.said().filter((text) => text.startsWith('⏰'));
/** A provider's fault that is passing, and that a task gives up on at once. */
const overloaded = () => fails(429, { headers: { 'retry-after': '3600' } });

/** A reminder of the user's own, made with no model. */
async function add(kind, text, when, { user = stack.user, ...rest } = {}) {
  if (user.messages.length === 0) await user.asks('/status');
  const chatId = await user.chatId();
  const { id } = await call('POST /reminders', undefined, { kind, text, when, chatId, ...rest });
  await sql('update reminders set person_id = (select person_id from chats where id = chat_id) where id = $1', id);
  return id;
}

/** Moves a reminder's next slot. An edit that changes nothing has its schedule written anew. */
async function moveTo(id, nextAt) {
  await sql('update reminders set next_at = $2 where id = $1', id, nextAt);
  await call('PATCH /reminders/:id', id, {});
}

async function withTemporal(work) {
  const connection = await Connection.connect({ address: stack.service.temporalAddress() });
  return work(new Client({ connection })).finally(() => connection.close());
}

async function scheduleOf(temporal, id) {
  const [install] = await sql('select id from install');
  return temporal.schedule.getHandle(`holdfast-${install.id.slice(0, 8)}/reminder/${id}`);
}

/** Lets the time of a run's next check come. */
async function hurryChecks(id) {
  await sql('update reminder_runs set check_at = now() where reminder_id = $1 and check_at is not null', id);
  await withTemporal(async (temporal) => (await scheduleOf(temporal, id)).trigger());
}

afterEach(async () => {
  await sql(
    `update reminders set state = 'cancelled', next_at = null where state = 'scheduled' and kind != 'heartbeat'`,
  );
});

test('the zone is asked for once, the reply gives the next runs, and what is wrong is named', async () => {
  const { model, user } = stack;
  const weekdays = { kind: 'cron', text: 'Stand up', time: '09:00', weekdays: ['mon', 'tue', 'wed', 'thu', 'fri'] };
  model.plays(
    calls('reminder_schedule', weekdays),
    callsAll(
      ['reminder_timezone', { timezone: 'Europe/Berlin' }],
      ['reminder_schedule', weekdays],
      ['reminder_schedule', weekdays],
      ['reminder_schedule', { kind: 'once', text: 'Then', date: '2020-01-01', time: '09:00' }],
      ['reminder_schedule', { kind: 'cron', task: 'Report', cron: '0 9 * * 1#2' }],
    ),
    says('Set.'),
  );
  await user.asks('Remind me to stand up');

  const [{ id }, ...others] = await reminders();
  const [unknown, _saved, set, again, past, unsupported] = stack.sent('tool');
  expect(others).toEqual([]);
  expect(unknown).toContain("the user's time zone is not known");
  expect(set).toMatch(
    /is scheduled: text "Stand up", every weekday at 09:00 \(Europe\/Berlin\)\. Next: \w{3} \d+ \w{3} \d{4}, 09:00 \(in .+\)(; [^;]+, 09:00){2}\.$/,
  );
  expect(again).toContain(`That exists already. Reminder ${id}`);
  expect(past).toContain('2020-01-01 09:00 is in the past.');
  expect(unsupported).toContain('"1#2" is not supported');
  expect(stack.sent('user').at(-1)).toContain("The user's time zone is Europe/Berlin.");
});

describe('across clock changes', () => {
  /** The starts that Temporal reports from `from` to `to`, and the runs that come of its making them all. */
  async function replay(when, from, to) {
    const id = await add('text', `${from} ${JSON.stringify(when)}`, when);
    // Sending is not what is tested here, and Telegram's pace is slow.
    await sql('update reminders set chat_id = $2 where id = $1', id, await webChat());
    await moveTo(id, from);
    return withTemporal(async (temporal) => {
      const schedule = await scheduleOf(temporal, id);
      await until('it is rewritten', async () => +(await schedule.describe()).spec.startAt === Date.parse(from));
      const [start, end] = [new Date(Date.parse(from) - 1000), new Date(to)];
      const { startTime } = await temporal.workflowService.listScheduleMatchingTimes({
        namespace: 'default',
        scheduleId: schedule.scheduleId,
        startTime: { seconds: +start / 1000 },
        endTime: { seconds: +end / 1000 },
      });
      await schedule.backfill({ start, end, overlap: 'BUFFER_ALL' });
      await until('they have run', async () => new Date((await read(id)).nextRuns[0]) > end);
      const minute = (at) => new Date(at).toISOString().slice(5, 16);
      return {
        starts: startTime.map(({ seconds }) => minute(Number(seconds) * 1000)),
        runs: (await runsOf(id)).map(({ dueAt, late }) => minute(dueAt) + (late ? ' late' : '')),
      };
    });
  }
  const webChat = async () => (await call('POST /conversations', undefined, {})).chatId;
  const both = (...times) => ({ starts: times, runs: times });
  const daily = (time, timezone = 'America/New_York') => ({ kind: 'cron', time, timezone });

  test('weekdays at 09:00 in Berlin stay at 09:00', async () => {
    const when = { ...daily('09:00', 'Europe/Berlin'), weekdays: ['mon', 'tue', 'wed', 'thu', 'fri'] };
    expect(await replay(when, '2040-10-26T07:00Z', '2040-10-30T12:00Z')).toEqual(
      both('10-26T07:00', '10-29T08:00', '10-30T08:00'),
    );
  });

  test('01:30 and 02:30 run once each day', async () => {
    await stack.user.asks('/status');
    const results = await Promise.all([
      replay(daily('01:30'), '2040-03-10T06:30Z', '2040-03-12T12:00Z'),
      replay(daily('02:30'), '2040-03-10T07:30Z', '2040-03-12T12:00Z'),
      replay(daily('01:30'), '2040-11-03T05:30Z', '2040-11-05T12:00Z'),
      replay(daily('02:30'), '2040-11-03T06:30Z', '2040-11-05T12:00Z'),
      replay(daily('02:30', 'Europe/Berlin'), '2040-10-27T00:30Z', '2040-10-29T12:00Z'),
    ]);
    expect(results).toEqual([
      both('03-10T06:30', '03-11T06:30', '03-12T05:30'),
      both('03-10T07:30', '03-11T07:00', '03-12T06:30'),
      {
        starts: ['11-03T05:30', '11-04T05:30', '11-04T06:30', '11-05T06:30'],
        runs: ['11-03T05:30', '11-04T05:30', '11-05T06:30'],
      },
      both('11-03T06:30', '11-04T07:30', '11-05T07:30'),
      both('10-27T00:30', '10-28T01:30', '10-29T01:30'),
    ]);
  });

  test('a day of the month with a weekday means either, also in a zone given as an offset', async () => {
    const when = { kind: 'cron', cron: '0 9 13 * 5', timezone: 'UTC+5:30' };
    expect(await replay(when, '2040-02-10T03:30Z', '2040-02-18T00:00Z')).toEqual(
      both('02-10T03:30', '02-13T03:30', '02-17T03:30'),
    );
  });
});

test('a text comes by its schedule with no model call, can be snoozed, and is known to the model', async () => {
  const { model, service, user } = stack;
  const id = await add('text', 'Call *Ada* at https://example.com/?a=1&b#c', { kind: 'once', delaySecs: 2.5 });
  expect(await user.sees('Call')).toMatchObject({
    text: '⏰ Call *Ada* at https://example.com/?a=1&b#c',
    buttons: ['Done', 'Snooze 10 min', 'Snooze 1 h'],
  });
  expect(model.requests).toEqual([]);

  const [{ dueAt }] = await runsOf(id);
  const history = textOf(await historyOf(service, `reminder/${id}-${dueAt.replace('.000', '')}`));
  expect(history).toContain(id);
  expect(history).not.toContain('Ada');

  const message = await user.sees('Call');
  const pressed = { ...message };
  user.presses('Snooze 10 min', pressed);
  user.presses('Snooze 10 min', pressed);
  await user.settled();
  expect(message).toMatchObject({
    text: '⏰ Call *Ada* at https://example.com/?a=1&b#c\n\nSnoozed for 10 min.',
    buttons: [],
  });
  const [first, snoozed, ...others] = await reminders();
  expect([first.state, snoozed.state, others]).toEqual(['completed', 'scheduled', []]);
  expect(Math.round((snoozed.next_at - snoozed.created_at) / 60_000)).toBe(10);

  model.plays(says('To call Ada.'));
  await user.asks('What did you just send me?');
  expect(stack.sent('user')).toEqual([
    expect.stringContaining('sent the user: Call *Ada* at https://example.com/?a=1&b#c'),
    'What did you just send me?',
  ]);
});

test('of many with the same times only three alarms ring on time, and one is enough to send them all', async () => {
  const users = Array.from({ length: 5 }, () => stack.newUser());
  const ids = [];
  for (const user of users)
    ids.push(await add('text', 'Stand up', { kind: 'cron', cron: '@yearly', timezone: 'UTC' }, { user }));

  await withTemporal(async (temporal) => {
    const schedules = await Promise.all(ids.map((id) => scheduleOf(temporal, id)));
    const areLate = () => Promise.all(schedules.map(async (schedule) => (await schedule.describe()).spec.jitter > 0));
    await expect.poll(areLate).toEqual([false, false, false, true, true]);

    await sql('update reminders set next_at = now() where id = any($1)', ids);
    await schedules[0].trigger();
  });
  await Promise.all(ids.map((id) => reaches(id, 'sent')));
  await Promise.all(users.map((user) => user.settled()));
  expect(users.map((user) => rung(user))).toEqual(Array(5).fill(['⏰ Stand up']));
});

test("the histories of a run, its delivery and a spent schedule are deleted, but not a task's", async () => {
  const { model, user } = stack;
  model.plays(says('Hello.'));
  await user.asks('Hi');
  const id = await add('text', 'Stretch', HOURLY);

  await withTemporal(async (temporal) => {
    const schedule = await scheduleOf(temporal, id);
    await sql('update reminders set next_at = now() where id = $1', id);
    await until('it is triggered', () => schedule.trigger().then(() => true));
    const names = [id, await user.chatId(), (await user.tasks())[0].id];
    const typesAmong = (runs) => {
      const ours = runs.filter(({ workflowId }) => names.some((name) => workflowId.includes(name)));
      return [...new Set(ours.map(({ workflowId }) => workflowId.split('/')[0]))].sort();
    };
    const completed = () => Array.fromAsync(temporal.workflow.list({ query: 'ExecutionStatus = "Completed"' }));
    await expect.poll(async () => typesAmong(await completed())).toEqual(['delivery', 'reminder', 'task']);
    const other = await scheduleOf(temporal, await add('text', 'Rest', HOURLY));
    await until('another has its schedule', () => other.describe());
    await act(id, 'cancel');
    const isListed = async () =>
      (await Array.fromAsync(temporal.schedule.list())).some((one) => one.scheduleId.endsWith(id));
    await until('its own is gone', async () => !(await isListed()));

    // Temporal accepts a deletion at once, but takes half a minute over that of a run that has only just ended.
    const deletion = vi.spyOn(temporal.workflowService, 'deleteWorkflowExecution');
    const deleted = () => typesAmong(deletion.mock.calls.map(([{ workflowExecution }]) => workflowExecution));
    await forgetChores(temporal, (request) => request());
    expect(deleted()).toEqual([]);
    await forgetChores(temporal, (request) => request(), new Date());
    expect(deleted()).toEqual(['delivery', 'reminder', expect.stringMatching(/^temporal-sys-scheduler:/)]);
    expect(JSON.stringify(deletion.mock.calls)).not.toContain(other.scheduleId);
  });
  await user.settled();
});

test('a task waits its turn, says so once, never overlaps itself, and may stay silent', async () => {
  const { model, user } = stack;
  const id = await add('task', 'Check the build', HOURLY);
  model.plays(
    calls('execute_command', { command: `touch begun; ${awaitFile('go')}` }),
    says('Mine is done.'),
    says('It is green.'),
    says('NO_CHANGE'),
  );
  user.says('Work');
  await user.fileReads('begun', '');

  await moveTo(id, new Date());
  await reaches(id, 'waiting');
  await moveTo(id, new Date());
  await reaches(id, 'waiting', 'skipped');
  await expect(act(id, 'run')).rejects.toThrow('has not ended yet');
  await hurryChecks(id);
  await user.sees('will start when');

  await user.touch('go');
  await reaches(id, 'done', 'skipped');
  expect(stack.sent('user').at(-1)).toMatch(/Scheduled task: Check the build\n\n.*answer only NO_CHANGE/);
  await act(id, 'run');
  await reaches(id, 'done', 'skipped', 'silent');
  expect((await user.settled()).slice(1)).toEqual([
    '⏰ Scheduled: Check the build\n\nThis is due, and will start when the running task ends.',
    'Mine is done.',
    '⏰ Scheduled: Check the build\n\nIt is green.',
  ]);
  expect(user.messages.flatMap(({ edits }) => edits).join()).not.toContain('NO_CHANGE');
});

test('a scheduled task that schedules itself again comes to an end', async () => {
  const { model, user } = stack;
  let made = 0;
  const again = (when) => ['reminder_schedule', { task: `Remind me to drink, ${++made}`, ...when }];
  const soon = { kind: 'once', delay_secs: 0.001 };
  model.script = ({ messages }) =>
    messages.at(-1).role === 'tool'
      ? says('Scheduled.')
      : callsAll(again({ kind: 'interval', every_minutes: 1 }), again(soon), again(soon));
  await add('task', 'Remind me to drink', { kind: 'once', delaySecs: 0.001 });

  await until('all have run', async () => (await reminders()).every(({ state }) => state === 'completed'));
  expect((await reminders()).map(({ generation }) => generation)).toEqual([0, 1, 2, 3]);
  expect(stack.sent('tool').at(-2)).toContain('Not scheduled: a scheduled task may add one follow-up');
  await user.settled();
});

test('a passing fault is rerun once from where it stopped, then waits as a dead letter', async () => {
  const { model, service, user } = stack;
  const id = await add('task', 'Back up', HOURLY);
  model.plays(calls('execute_command', { command: 'echo x >> count' }), overloaded(), overloaded(), says('Backed up.'));
  await act(id, 'run');
  await user.sees('I will try again in 30 min.');

  const [{ check_at }] = await sql('select check_at from reminder_runs where reminder_id = $1', id);
  const timer = await until('its timer is set', () =>
    historyOf(service, `reminder/${id}-${check_at.toISOString().replace('.000', '')}`),
  );
  expect(
    Math.round(
      Number.parseFloat(timer.events[0].workflowExecutionStartedEventAttributes.firstWorkflowTaskBackoff) / 60,
    ),
  ).toBe(30);

  await hurryChecks(id);
  await reaches(id, 'dead');
  await user.settled();
  expect(user.messages.findLast(({ text }) => text.startsWith('⏰')).buttons).toEqual(['Retry', 'Cancel']);
  expect((await service.command('reminders', 'dead-letters')).stdout).toMatch(
    new RegExp(`${id.slice(0, 8)} .* Back up .*wait of 1 h`),
  );

  user.presses('Retry');
  await user.sees('Backed up.');
  expect([await statesOf(id), await user.file('count')]).toEqual([['done'], 'x\n']);
  expect(await call('GET /reminders/dead-letters', undefined)).toEqual([]);
});

test('a text that its chat refuses has failed', async () => {
  await stack.user.asks('/status');
  stack.user.blocksBot();
  const id = await add('text', 'Hello', { kind: 'once', delaySecs: 0.001 });
  await reaches(id, 'failed');
  expect(await read(id)).toMatchObject({ state: 'failed', lastRun: { outcome: expect.stringMatching(/blocked/i) } });
});

test('/reminders and holdfast reminders list and steer them', async () => {
  const { service, user } = stack;
  expect(await user.asks('/timezone utc+3')).toEqual([expect.stringContaining('Your time zone is UTC+3, where it is')]);
  const flags = ['--time', '07:30', '--weekdays', 'sat,sun', '--timezone', 'Asia/Tokyo', '--chat', await user.chatId()];
  expect((await service.command('reminders', 'add', 'Go running', ...flags)).stdout).toContain(
    'every Saturday and Sunday at 07:30 (Asia/Tokyo)',
  );
  const [{ id }] = await reminders();

  expect((await user.asks(`/reminders ${id} cancel`)).at(-1)).toContain("That reminder is someone else's.");
  await sql('update reminders set person_id = (select person_id from chats where id = chat_id) where id = $1', id);
  expect((await user.asks('/reminders')).at(-1)).toMatch(
    /^Go running\nRuns every Saturday and Sunday at 07:30 .* Next: S/,
  );
  user.presses('Go running');
  await user.settled();
  expect(user.messages.at(-1).buttons).toEqual(['Pause', 'Run now', 'Cancel']);
  user.presses('Pause');
  await user.sees('It is paused.');
  await withTemporal(async (temporal) => {
    const schedule = await scheduleOf(temporal, id);
    await until('its schedule is gone', () =>
      schedule.describe().then(
        () => false,
        ({ name }) => name === 'ScheduleNotFoundError',
      ),
    );
  });
  expect((await service.command('reminders')).stdout).toMatch(
    new RegExp(`${id.slice(0, 8)} +paused .* text: Go running`),
  );
  expect((await service.command('reminders', 'show', id.slice(0, 8))).stdout).toContain(id);
});

describe('events', () => {
  const heard = (user = stack.user) => user.said().filter((text) => text.startsWith('🔔'));
  const webhooks = async (...words) => (await stack.service.command('webhooks', ...words)).stdout.trim();

  test("a push to Gitea reaches the chat once, signed, and Gitea's redelivery is a new delivery", async () => {
    const { user } = stack;
    await using gitea = await startGitea();
    await user.asks('/status');
    const flags = ['--filter', '@event=push', '--chat', await user.chatId()];
    const added = await webhooks('add', 'pushes', '{pusher.login} pushed {commits.message}', ...flags);
    const [url] = added.match(/http\S+/);
    const config = { url, content_type: 'json', secret: await webhooks('secret', 'pushes') };
    const hook = { type: 'gitea', active: true, events: ['create', 'push'], config };
    const { id: hookId } = await gitea.api('POST', `/repos/${gitea.repository}/hooks`, hook);
    expect((await fetch(url, { method: 'POST', body: '{}' })).status).toBe(401);

    await gitea.push('Mend the till');
    await user.sees('pushed');
    const [{ id }] = await reminders();
    const deliveries = async () => (await call('GET /reminders/:id/events', id)).items.map(({ state }) => state).sort();
    await expect.poll(deliveries).toEqual(['filtered', 'ran']);

    // So that it stays pending, and the test need not wait for the next run.
    await act(id, 'pause');
    await gitea.redeliver(hookId);
    await expect.poll(deliveries).toHaveLength(3);
    await user.settled();
    expect([heard(), stack.model.requests]).toEqual([['🔔 ada pushed Mend the till'], []]);
  });

  test('a kill loses neither a task that waits nor a check that is under way', async () => {
    const { model, service, user } = stack;
    const watching = stack.newUser();
    const check = `echo ran >> checks; if [ -e sale ]; then ${awaitFile('go')}; echo 39; else echo 49; fi`;
    const watcher = await add('text', 'The price moved', HOURLY, { user: watching, check });
    await reaches(watcher, 'unchanged');
    await watching.touch('sale');
    await act(watcher, 'run');
    await watching.fileReads('checks', 'ran\nran\n');

    model.plays(
      calls('webhook_create', { name: 'deployed' }),
      calls('wait', { event: 'deployed' }),
      says('It is live.'),
    );
    user.says('Tell me when it is deployed');
    await until('it sleeps', async () => (await user.tasks())[0].asleep);

    await service.kill();
    await watching.touch('go');
    await service.start();
    const { webhook } = await read((await reminders())[0].id);
    expect((await fetch(webhook.address, { method: 'POST', body: 'version 7' })).status).toBe(202);

    expect(await user.settled()).toEqual(['It is live.']);
    expect([model.requests.length, stack.sent('tool').at(-1)]).toEqual([3, expect.stringContaining('version 7')]);
    await reaches(watcher, 'unchanged', 'changed', 'sent');
    await watching.settled();
    expect(heard(watching)).toEqual(['🔔 The price moved\n\n− 49\n+ 39']);
    expect(await watching.file('checks')).toBe('ran\nran\n');
  });
});

test('after a kill, one that got a 502 or was just recorded arrives once, and a frequent one catches up once', async () => {
  const { service, telegram, user } = stack;
  const recorded = stack.newUser();
  let refusals = 0;
  telegram.intercept = (method, { text }) => {
    if (method === 'sendMessage' && text.includes('Refused') && ++refusals) throw new Refusal(502, 'Bad Gateway');
  };
  await add('text', 'Refused at first', { kind: 'once', delaySecs: 0.001 });
  await add('text', 'Recorded', { kind: 'once', delaySecs: 0.001 }, { user: recorded });
  await recorded.sees('Recorded');
  await recorded.settled();
  await until('Telegram has refused', () => refusals > 0);

  const frequent = await call('POST /reminders', undefined, {
    kind: 'text',
    text: 'Tick',
    when: { kind: 'interval', everyMinutes: 1 / 60 },
  });

  await service.kill();
  telegram.intercept = undefined;
  const [{ next_at: firstMissed }] = await sql('select next_at from reminders where id = $1', frequent.id);
  // For the next test, which would otherwise need a restart of its own.
  writeFileSync(join(service.home, 'HEARTBEAT.md'), '# Checks\n- Is the disk full?\n');
  service.configure({ HEARTBEAT_CHAT_ID: user.id });
  await until('Temporal has had a second slot of it', () => Date.now() > +firstMissed + 1000);
  const restartedAt = new Date();
  await service.start();

  const since = async (at) => (await runsOf(frequent.id)).filter(({ dueAt }) => new Date(dueAt) >= at);
  await until('it goes on', async () => (await since(restartedAt)).length > 0);
  await act(frequent.id, 'cancel');
  expect((await since(firstMissed)).filter(({ dueAt }) => new Date(dueAt) < restartedAt)).toMatchObject([
    { late: true },
  ]);

  await user.sees('Refused at first');
  await Promise.all([user.settled(), recorded.settled()]);
  expect([rung(), rung(recorded)]).toEqual([['⏰ Refused at first'], ['⏰ Recorded']]);
});

test('the heartbeat is silent when all is well, does not repeat itself, and keeps to its hours', async () => {
  const { model, service, telegram } = stack;
  const [{ id, address }] = await until('the heartbeat exists', async () => {
    const rows = await sql(
      `select reminders.id, address from reminders join chats on chats.id = chat_id where kind = 'heartbeat'`,
    );
    return rows.length > 0 && rows;
  });
  const user = telegram.user(Number(address));
  const before = user.messages.length;
  const beat = () => moveHeartbeat(id);
  const hoursFromNow = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  model.plays(
    says('All is fine. HEARTBEAT_OK'),
    says('The disk is full.'),
    says('The disk is full.'),
    says('That the disk is full.'),
  );

  service.configure({ HEARTBEAT_ACTIVE_HOURS: `${hoursFromNow(-1)}-${hoursFromNow(1)}` });
  for (const states of [['silent'], ['silent', 'done'], ['silent', 'done', 'silent']]) {
    await beat();
    await reaches(id, ...states);
  }
  expect(stack.sent('user')).toEqual([
    expect.stringMatching(/Is the disk full\?.*You last reported this.*The disk is full\./s),
  ]);

  service.configure({ HEARTBEAT_ACTIVE_HOURS: `${hoursFromNow(1)}-${hoursFromNow(-1)}` });
  user.says('What did you just send me?');
  await user.sees('That the disk is full.');
  expect(stack.sent('user').at(-2)).toContain('sent the user: The disk is full.');
  await beat();
  expect(await statesOf(id)).toHaveLength(3);
  expect(user.texts().slice(before)).toEqual(['⏰ Heartbeat\n\nThe disk is full.', 'That the disk is full.']);
  rmSync(join(service.home, 'HEARTBEAT.md'));
});

/** Lets the heartbeat's next slot come, and waits until it has been taken. */
async function moveHeartbeat(id) {
  await sql(`update reminders set next_at = now() where id = $1`, id);
  await withTemporal((temporal) =>
    until('it is triggered', async () => (await scheduleOf(temporal, id)).trigger().then(() => true)),
  );
  await until('its slot is taken', async () => new Date((await read(id)).nextRuns[0]) > new Date());
}

test("after downtime in which Temporal's database was lost, each reminder catches up once, and goes on", async () => {
  const { service } = stack;
  const users = Array.from({ length: 11 }, () => stack.newUser());
  const often = { kind: 'interval', everyMinutes: 5 };
  const ids = await Promise.all(
    users.map((user, index) => add('text', 'Stretch', often, { user, catchUp: index > 0 })),
  );

  await service.kill();
  // Three hours pass.
  await sql(
    `update reminders set next_at = next_at - interval '3 hours', zone = null, timing = json_build_object(
       'kind', 'interval', 'everySecs', 300, 'from', next_at - interval '3 hours')
     where id = any($1)`,
    ids,
  );
  await service.cutPower();
  rmSync(join(service.home, 'temporal'), { recursive: true });
  await service.start();

  await Promise.all(ids.map((id, index) => reaches(id, index > 0 ? 'sent' : 'missed')));
  await Promise.all(users.map((user) => user.settled()));
  expect(users.map((user) => rung(user))).toEqual([
    [],
    ...Array(10).fill([expect.stringMatching(/^⏰ Stretch\n\nLate by 2 h 5\d min\.$/)]),
  ]);
  expect(await sql(`select from reminders where kind = 'heartbeat'`)).toEqual([]);
  await withTemporal(async (temporal) => {
    for (const id of ids) await until('its schedule is back', async () => (await scheduleOf(temporal, id)).describe());
  });
});
