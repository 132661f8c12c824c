import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { signal } from '../harness/processes.ts';
import { awaitFile, calls, held, says, USERS, until, useStack } from '../harness/stack.ts';
import { describeWorkflow, historyOf, textOf } from '../harness/temporal.ts';

const stack = useStack();
const run = (command: string) => calls('execute_command', { command });
const LONG = `echo A >> ledger; echo before; ${awaitFile('go')}; echo B >> ledger; echo after`;

/** Leaves the user's task in the middle of a command, which ends once the file `go` exists. */
async function startLongCommand() {
  stack.model.plays(run(LONG), says('Finished.'));
  stack.user.says('Do it');
  await stack.user.fileReads('ledger', 'A\n');
}

async function expectItRanOnceAndWhole() {
  await stack.user.touch('go');
  expect(await stack.user.settled()).toEqual(['Finished.']);
  expect(await stack.user.file('ledger')).toBe('A\nB\n');
  expect(stack.sent('tool')).toEqual(['before\nafter\n[Exit code 0.]']);
}

describe('after a kill', () => {
  test('a task that was waiting for the model finishes unprompted', async () => {
    const { model, service, user } = stack;
    const reply = held(says('Appended.'));
    model.plays(run('echo line >> ledger'), calls('wait', { seconds: 0.5 }), reply);
    user.says('Append a line');
    await reply.reached;

    await service.kill();
    await service.start();
    reply.release();

    expect(await user.settled()).toEqual(['Appended.']);
    // The new service did not wait for Temporal to miss a heartbeat, which is why those can be rare.
    const history = textOf(await historyOf(service, `task/${(await user.tasks())[0].id}`));
    expect(history).toContain('The worker is gone.');
    expect(history).toContain('"heartbeatTimeout":"30s"');
    expect(await user.file('ledger')).toBe('line\n');
  });

  test('of Temporal, work under way is handed back at once, and goes on undisturbed', async () => {
    const { service, user } = stack;
    await startLongCommand();
    const [{ id }] = await user.tasks();

    signal(service.pidOf('temporal'), 'SIGKILL');
    await until('the call has a second attempt', async () => {
      const { raw } = await describeWorkflow(service, `task/${id}`).catch(() => ({ raw: {} }));
      return raw.pendingActivities?.[0]?.attempt === 2;
    });

    await expectItRanOnceAndWhole();
  });

  test('a running command is found again, and its status message goes on', async () => {
    const { service, user } = stack;
    await startLongCommand();
    const status = await user.sees('Working');
    await until(
      'the status message is on record',
      async () => (await service.sql('select from status_messages')).length,
    );

    await service.kill();
    await service.start();

    await expectItRanOnceAndWhole();
    expect(user.texts()).toEqual([expect.stringMatching(/^✓ Done in .* · 1 command\nChanged: .*ledger/), 'Finished.']);
    expect(user.messages[0].id).toBe(status.id);
  });

  test('of everything, a command is not run again and the model hears that its outcome is unknown', async () => {
    const { service, user } = stack;
    await startLongCommand();
    await user.sees('before');

    await service.cutPower();
    await service.start();

    expect(await user.settled()).toEqual(['Finished.']);
    expect(await user.file('ledger')).toBe('A\n');
    expect(stack.sent('tool')).toEqual([expect.stringMatching(/^before\n\[Interrupted, outcome unknown/)]);
  });

  test('between storing a message and waking its task, there is one answer', async () => {
    const { model, service, user } = stack;
    model.plays(says('Hello.'));
    signal(service.pidOf('temporal'), 'SIGSTOP');
    user.says('Hi');
    await until('the message is stored', async () => (await user.tasks()).length);

    await service.cutPower();
    await service.start();

    expect(await user.settled()).toEqual(['Hello.']);
    expect(model.requests).toHaveLength(1);
  });

  test('between closing a task and sending its answer, there is one answer', async () => {
    const { model, service, user } = stack;
    const reply = held(says('Hello.'));
    model.plays(reply);
    user.says('Hi');
    await reply.reached;
    signal(service.pidOf('temporal'), 'SIGSTOP');
    reply.release();
    await expect.poll(user.states).toEqual(['done']);
    expect(user.said()).toEqual([]);

    await service.cutPower();
    await service.start();

    expect(await user.settled()).toEqual(['Hello.']);
    expect(model.requests).toHaveLength(1);
  });

  test('between recording a stop and killing the job, the job is killed', async () => {
    const { model, service, user } = stack;
    model.plays(run(LONG));
    user.says('Do it');
    await user.fileReads('ledger', 'A\n');
    const isRunning = () => service.processes().some(({ command }) => command.startsWith('sleep'));
    await service.kill();

    // What the stop's own transaction leaves, as no kill can be timed to fall just after it.
    const [task] = await user.tasks();
    await service.sql(`update tasks set state = 'stopped' where id = $1`, task.id);
    const record = `insert into halts select gen_random_uuid(), $1, task_id, array[id] from calls where task_id = $2`;
    await service.sql(record, task.chat_id, task.id);
    await until('the job is seen to live on', isRunning);
    await service.start();

    await until('the stop is carried out', async () => (await service.sql('select from halts')).length === 0);
    expect(service.processes().filter(({ command }) => command.includes('ledger'))).toEqual([]);
  });

  test('messages that came meanwhile all reach the model, in order', async () => {
    const { model, service, user } = stack;
    model.script = () => says('Noted.');
    await service.kill();
    for (const text of ['one', 'two', 'three']) user.says(text);
    await service.start();

    await user.settled();
    expect(stack.sent('user')).toEqual(['one', 'two', 'three']);
  });

  test('a background job still reports its end', async () => {
    const { model, service, user } = stack;
    model.plays(calls('execute_command', { command: LONG, background: true }), says('Started.'), says('It ended.'));
    await user.asks('Do it in the background');

    await service.kill();
    await service.start();
    const [{ id }] = await service.sql('select id from background_jobs');
    await expect(describeWorkflow(service, `job/${id}`), 'Temporal has no part in the wait').rejects.toThrow(
      'not found',
    );
    await user.touch('go');

    await user.sees('It ended.');
    expect(await user.settled()).toEqual(['Started.', 'It ended.']);
    expect(stack.sent('user').at(-1)).toMatch(/has ended\.\n.*\nbefore\nafter\n\[Exit code 0\.\]$/);
    const { items } = await service.client.call('GET /tasks');
    expect(items[0].request).toBe(`A job has ended: ${LONG}`);
  });

  test('a question still waits for its answer', async () => {
    const { model, service, user } = stack;
    model.plays(calls('ask_user', { question: 'Which one?', options: ['Left', 'Right'] }), says('Going right.'));
    user.says('Pick');
    await user.sees('Which one?');
    await until(
      'it is on record as sent',
      async () => !(await service.sql(`select from outbox where state = 'pending'`)).length,
    );

    await service.kill();
    await service.start();
    user.presses('Right');

    expect(await user.settled()).toEqual([`Which one?\n\nUser ${user.id} chose: Right`, 'Going right.']);
    expect(stack.sent('user')).toEqual(['Pick', 'Right']);
  });

  test('a task that sleeps is neither woken nor shown anew, and its status message goes on when it wakes', async () => {
    const { model, service, telegram, user } = stack;
    model.plays(calls('wait', { seconds: 3600 }), says('Hello.'), says('Awake.'));
    user.says('Sleep');
    const status = await user.sees('Waiting');
    const [{ id }] = await user.tasks();
    const shown = () => service.sql(`select from receipts where kind = 'wait shown' and starts_with(key, $1)`, id);
    await until('its wait is on record as shown', async () => (await shown()).length);
    const traces = async () => [
      (await describeWorkflow(service, `task/${id}`)).historyLength,
      telegram.calls.filter(({ args }) => Number(args.chat_id) === user.id).length,
    ];
    const before = await traces();

    await service.kill();
    await service.start();
    expect(await stack.newUser().asks('Hi')).toEqual(['Hello.']);
    expect(await traces()).toEqual(before);

    await user.asks('Wake up');
    expect(user.texts()).toEqual([expect.stringMatching(/^✓ Done in /), 'Awake.']);
    expect(user.messages[0].id).toBe(status.id);
  });
});

test.for(['postgres', 'temporal'] as const)('a killed %s comes back by itself', async (name) => {
  const { service } = stack;
  await startLongCommand();
  const [pid, killed] = [service.pid, service.pidOf(name)];

  signal(killed, 'SIGKILL');
  await until(`another ${name} runs`, () => service.pidOf(name) && service.pidOf(name) !== killed);
  await until('all is healthy', async () => (await service.health()).ok);

  await expectItRanOnceAndWhole();
  expect(service.pid).toBe(pid);
});

test("tasks outlive the loss of Temporal's database, whether they work or sleep", async () => {
  const { model, service } = stack;
  const sleeper = stack.newUser();
  model.plays(calls('wait', { seconds: 3600 }));
  sleeper.says('Sleep');
  const [{ id }] = await until('it sleeps', async () => (await sleeper.tasks())[0].asleep && sleeper.tasks());
  await startLongCommand();
  await service.kill();
  signal(service.pidOf('temporal'), 'SIGKILL');
  rmSync(join(service.home, 'temporal'), { recursive: true });
  await service.start();

  await expectItRanOnceAndWhole();
  await until('the sleeper has its timer again', async () =>
    textOf(await historyOf(service, `task/${id}`)).includes('TIMER_STARTED'),
  );
  await sleeper.asks('/stop');
});

test('the work of someone who was taken off the allow-list is stopped at the next start', async ({
  onTestFinished,
}) => {
  const { model, service, user } = stack;
  model.plays(run(LONG));
  user.says('Do it');
  await user.fileReads('ledger', 'A\n');

  await service.kill();
  service.configure({ TELEGRAM_ALLOWED_USERS: USERS.filter((id) => id !== user.id).join() });
  onTestFinished(() => service.configure({ TELEGRAM_ALLOWED_USERS: USERS.join() }));
  await service.start();

  await user.settled();
  expect(await user.states()).toEqual(['stopped']);
});

test('a clean stop leaves no server behind, and the command running', async () => {
  const { service } = stack;
  await startLongCommand();

  expect(await service.stop()).toBe(0);
  expect([service.pidOf('postgres'), service.pidOf('temporal')]).toEqual([undefined, undefined]);
  await service.start();

  await expectItRanOnceAndWhole();
  expect(await service.stop()).toBe(0);
  await expect.poll(service.processes).toEqual([]);
});
