/** What goes wrong in a chaos run. Each resolves once it has struck, which may be before Holdfast has recovered. */
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fails, type Play } from '../fakes/model/index.ts';
import { flood } from '../fakes/telegram/index.ts';
import { noLoopDisk } from '../harness/loop-disk.ts';
import { signal } from '../harness/processes.ts';
import type { Random } from '../harness/random.ts';
import { giveUpActivities } from '../harness/temporal.ts';
import { until } from '../harness/wait.ts';
import { openEpisode, PATIENCE_MS } from './episode.ts';
import { JANITOR, POISONER, type World } from './world.ts';

type Fault = (world: World, random: Random) => Promise<unknown>;

const pidOf = ({ service }: World, name: 'postgres' | 'temporal') =>
  until(`${name} runs`, () => service.pidOf(name), PATIENCE_MS);

const struck = (isDone: () => boolean) => until('the fault has struck', isDone, PATIENCE_MS);

/** Spoils the next few replies. */
function provider(spoil: (reply: Play) => Play): Fault {
  return ({ mishaps }, random) => {
    mishaps.push(...Array(random.between(1, 3)).fill(spoil));
    return struck(() => !mishaps.includes(spoil));
  };
}

/**
 * Every activity is given out a second time, and a reply is under way. The stall is shorter than the heartbeat timeout
 * of model requests and calls, so those are given up by hand.
 */
function stall(pidsOf: (world: World) => number[] | Promise<number[]>): Fault {
  return async (world, random) => {
    const slowly = (reply: Play) => ({ ...reply, pieces: [...(reply.pieces ?? []), sleep(12_000)] });
    world.mishaps.push(slowly);
    await struck(() => !world.mishaps.includes(slowly));
    const pids = await pidsOf(world);
    const open = await until('Postgres answers', () => world.service.sql(`select id from tasks where state = 'open'`));
    for (const pid of pids) signal(pid, 'SIGSTOP');
    const givingUp = Promise.allSettled(open.map(({ id }) => giveUpActivities(world.service, `task/${id}`)));
    await sleep(random.between(9500, 10_500));
    for (const pid of pids) signal(pid, 'SIGCONT');
    await givingUp;
  };
}

function startAgain({ service, cutSends, powerCuts, kills }: World) {
  for (const times of [cutSends, powerCuts, kills]) times.push(Date.now());
  return service.start();
}

/** Unlike a kill, it also takes all that was written and not flushed. */
async function losePower(world: World) {
  const { service, disk } = world;
  await service.cutPower(() => {
    world.linesAtCut = world.linesOf('ledger');
    disk.cutPower();
  });
  disk.restorePower();
  const kept = new Set(world.linesOf('ledger'));
  const before = new Set(world.linesAtCut);
  // A file's size can outlive its latest data, and so bring to light a line that an earlier cut took. Nothing ran for it.
  const stillLost = world.lostLines.filter((line) => before.has(line) || !kept.has(line));
  world.count('Lost lines that a later loss of power brought back', world.lostLines.length - stillLost.length);
  world.lostLines = [...stillLost, ...world.linesAtCut.filter((line) => !kept.has(line))];
  world.linesAtCut = undefined;
  await startAgain(world);
}

/** Nobody comes to help. The service has to name the cause, and its agent has to delete the file that fills the disk. */
async function fillDisk(world: World, random: Random) {
  const { service, disk } = world;
  const episode = openEpisode(world, JANITOR, `${random.between(0, 1e9)}`);
  const { order, command, send, answerTo, waitFor } = episode;
  await answerTo(send(order([[command().call]])));
  const [{ id }] = await until('Postgres answers', () =>
    service.sql('select id from chats where address = $1', `${JANITOR}`),
  );
  const ballast = join(service.home, 'workspaces', id, 'ballast');
  const reserve = join(service.home, 'disk-reserve/3');
  await waitFor('there is a reserve', () => existsSync(reserve));

  const full = { from: Date.now(), to: Number.POSITIVE_INFINITY };
  world.fullDisks.push(full);
  // On a busy machine the filling takes seconds, in which the service would give its reserve to the ballast.
  signal(service.pid, 'SIGSTOP');
  disk.fillWith(ballast);
  signal(service.pid, 'SIGCONT');
  await until('health names the disk', async () => /is full/.test((await service.health()).checks.disk.cause));
  // Health looks at the disk itself, and so can be up to a second ahead of the reserve.
  await waitFor('the reserve gives room', () => !existsSync(reserve));
  await sleep(random.between(0, 2000));
  await answerTo(send(order([[['execute_command', { command: 'rm ballast' }]]])));
  if (existsSync(ballast)) throw new Error('The agent could not delete a file.');
  full.to = Date.now();
  episode.close();
}

export const PROCESS_FAULTS: Record<string, Fault> = {
  async 'kill -9 of the service'({ service, cutSends, kills }) {
    await service.kill();
    kills.push(Date.now());
    cutSends.push(Date.now());
    await service.start();
  },

  'kill -9 of Postgres': async (world) => signal(await pidOf(world, 'postgres'), 'SIGKILL'),

  'kill -9 of Temporal': async (world) => signal(await pidOf(world, 'temporal'), 'SIGKILL'),

  async 'kill -9 of everything'(world) {
    await world.service.cutPower();
    await startAgain(world);
  },

  'stall of the service': stall(({ service }) => [service.pid]),

  'stall of Temporal': stall(async (world) => [await pidOf(world, 'temporal')]),

  'stall of Postgres': stall(({ service }) =>
    service.processes().flatMap(({ pid, command }) => (command.startsWith('postgres') ? pid : [])),
  ),

  ...(!noLoopDisk && { 'loss of power': losePower, 'full disk': fillDisk }),

  async "Temporal's database deleted"(world) {
    const pid = await pidOf(world, 'temporal');
    signal(pid, 'SIGSTOP');
    rmSync(join(world.service.home, 'temporal'), { recursive: true, maxRetries: 3 });
    signal(pid, 'SIGKILL');
  },
};

export const WIRE_FAULTS: Record<string, Fault> = {
  'provider 429': provider(() => fails(429, { headers: { 'retry-after': '1' } })),

  'provider 500': provider(() => fails(500)),

  'provider stream cut': provider((reply) => ({ ...reply, end: 'cut' })),

  async 'slow hook'({ notes }) {
    writeFileSync(join(notes, 'dawdle'), '');
    await struck(() => !existsSync(join(notes, 'dawdle')));
  },

  // With more behind it than one poll serves.
  async 'poisoned update'({ telegram }) {
    const user = telegram.user(POISONER);
    const earlier = user.messages.length;
    user.sends({ kind: 'photo', bytes: 'x', fields: { media_group_id: 'al\0bum' } });
    for (let count = 0; count < 100; count++)
      user.posts({ from: { id: 1, is_bot: true, first_name: 'Bot' }, text: 'Noise' });
    await struck(() =>
      user
        .texts()
        .slice(earlier)
        .some((text) => text.includes('could not take in')),
    );
  },

  async 'Telegram 429'({ telegram }, random) {
    let left = random.between(1, 3);
    telegram.intercept = (method) => {
      if (/^(send|edit)Message/.test(method) && left-- > 0) throw flood(1);
    };
    await struck(() => left <= 0);
  },

  // Each takes effect, and Holdfast never hears so.
  async 'Telegram connection dropped'({ telegram, cutSends }) {
    const methods = new Set(['getUpdates', 'sendMessage']);
    for (const method of methods) {
      telegram.dropAfter(method, () => {
        if (method === 'sendMessage') cutSends.push(Date.now());
        return methods.delete(method);
      });
    }
    await struck(() => methods.size === 0);
  },
};
