import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from 'vitest';
import { startTemporal } from '../../src/temporal/embedded.ts';
import { signal } from '../harness/processes.ts';
import { recordingLog } from '../harness/servers.ts';
import { awaitFile, calls, held, says, streams, until, useStack } from '../harness/stack.ts';
import { describeWorkflow, historyOf } from '../harness/temporal.ts';

/** Temporal's `PendingActivityState`. */
const STARTED = 2;

// Only a Temporal that workers may share gives up on one of them so soon.
let temporal: Awaited<ReturnType<typeof startTemporal>>;
const stack = useStack({
  async furnish(home) {
    temporal = await startTemporal({ home, log: recordingLog() });
    stack.service.configure({ TEMPORAL_ADDRESS: temporal.address });
  },
});
afterAll(() => temporal.stop());

const run = (command: string) => calls('execute_command', { command });

/** Long enough for Temporal to give the work to another attempt. */
async function freezeFor10Seconds(meanwhile: () => unknown) {
  signal(stack.service.pid, 'SIGSTOP');
  await meanwhile();
  await sleep(10_000);
  signal(stack.service.pid, 'SIGCONT');
}

function secondAttemptOf(workflowId: string) {
  return until('a second attempt is under way', async () => {
    const [{ attempt, state }] = (await describeWorkflow(stack.service, workflowId)).raw.pendingActivities;
    return attempt > 1 && state === STARTED;
  });
}

describe('a worker that is frozen and thawed', () => {
  test('in a model call has one effect and loses no input', async () => {
    const { model, user } = stack;
    const first = held(run('echo effect >> ledger'));
    model.plays(first);
    model.script = (request) => {
      if (stack.sent('tool', request).length === 0) return run('echo effect >> ledger');
      return says(`Read: ${stack.sent('user', request).join(', ')}`);
    };
    user.says('one');
    await first.reached;

    await freezeFor10Seconds(() => {
      first.release();
      user.says('two');
    });

    const said = await user.settled();
    expect(said.at(-1)).toBe('Read: one, two');
    expect(new Set(said).size).toBe(said.length);
    const { events } = await historyOf(stack.service, `task/${(await user.tasks())[0].id}`);
    expect(events.some((event) => event.activityTaskStartedEventAttributes?.attempt > 1)).toBe(true);
    expect(await user.file('ledger')).toBe('effect\n');
  });

  test('in a reply does not pay for it again', async () => {
    const { model, user } = stack;
    const rest = Promise.withResolvers();
    model.script = () => streams('Hello', rest.promise, ' there.');
    user.says('Hi');
    await until('the model is asked', () => model.requests.length);

    await freezeFor10Seconds(() => {});
    await secondAttemptOf(`task/${(await user.tasks())[0].id}`);
    rest.resolve();

    expect(await user.settled()).toEqual(['Hello there.']);
    expect(model.requests).toHaveLength(1);
  });

  test('in a command leaves the command alive', async () => {
    const { model, user } = stack;
    model.plays(run(`echo A >> ledger; ${awaitFile('go')}; echo B >> ledger`), says('Finished.'));
    user.says('one');
    await user.fileReads('ledger', 'A\n');

    await freezeFor10Seconds(() => user.says('two'));
    await user.sees('Got it');
    await secondAttemptOf(`task/${(await user.tasks())[0].id}`);
    await user.touch('go');

    expect(await user.settled()).toEqual(['Finished.']);
    expect(await user.file('ledger')).toBe('A\nB\n');
    expect(stack.sent('user')).toEqual(['one', 'two']);
  });

  test('in a send does not send again', async () => {
    const { model, telegram, user } = stack;
    const sending = Promise.withResolvers<void>();
    const sent = Promise.withResolvers<void>();
    telegram.intercept = (_, { text }) => {
      if (text !== 'Once.') return;
      sending.resolve();
      return sent.promise;
    };
    model.plays(says('Once.'));
    user.says('Hi');
    await sending.promise;

    await freezeFor10Seconds(() => {});
    await secondAttemptOf(`delivery/${await user.chatId()}`);
    sent.resolve();

    expect(await user.settled()).toEqual(['Once.']);
  });
});

test('a follow-up that lands as its task ends is answered, 100 times over', async () => {
  const { model } = stack;
  const users = Array.from({ length: 100 }, stack.newUser);
  const followedUp = new Set();
  model.script = async (request) => {
    const texts = stack.sent('user', request);
    const index = Number(texts[0].split(' ')[1]);
    if (!followedUp.has(index)) {
      followedUp.add(index);
      const user = users[index];
      // The first two surely come before and after the end. The others come from 30 ms after the reply to 46 before.
      const leadMs = (index % 20) * 4 - 30;
      const moment = index === 1 ? user.sees('Answering first') : sleep(Math.max(0, -leadMs));
      void moment.then(() => user.says('second'));
      await (index === 0 ? user.sees('Got it') : sleep(Math.max(0, leadMs)));
    }
    return says(`Answering ${texts.at(-1)}`);
  };

  async function race(index: number) {
    const user = users[index];
    user.says(`first ${index}`);
    await user.sees('Answering second');
    expect(await user.settled()).toEqual([`Answering first ${index}`, 'Answering second']);
  }
  const indexes = users.keys();
  await Promise.all(
    [1, 2, 3].map(async () => {
      for (const index of indexes) await race(index);
    }),
  );

  // Both sides of the race were met: the same task went on, and the next one took over.
  expect([await users[0].states(), await users[1].states()]).toEqual([['done'], ['done', 'done']]);
}, 240_000);

test('50 MB of output, and binary output, reach neither memory nor Temporal', async () => {
  const { model, service, user } = stack;
  const peakKib = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${service.pid}/status`, 'utf8'))[1]);
  model.plays(run('echo warm'), says('Warm.'));
  await user.asks('Warm up');
  writeFileSync(`/proc/${service.pid}/clear_refs`, '5');
  const before = peakKib();

  const big = run(`echo first; yes 0123456789 | head -c 50000000; echo; echo last`);
  model.plays(big, run(String.raw`printf 'a\000b\377\376c'`), says('Survived.'));
  expect(await user.asks('Print a lot')).toEqual(['Warm.', 'Survived.']);

  const [, long, binary] = stack.sent('tool');
  expect(long).toMatch(/^first\n0123456789\n.*\nlast\n\[Exit code 0\.\]$/s);
  expect(long.length).toBeLessThan(30_000);
  expect(await user.file(/The whole is in \/workspace\/(\S+)/.exec(long)[1])).toHaveLength(50_000_012);
  expect(binary).toMatch(/^a.?b\uFFFD+c\n/);
  expect(peakKib() - before).toBeLessThan(40 * 1024);

  const history = await historyOf(service, `task/${(await user.tasks()).at(-1).id}`);
  expect(JSON.stringify(history).length).toBeLessThan(50_000);
});
