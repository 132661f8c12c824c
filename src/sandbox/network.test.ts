import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  at8080,
  fetchEach,
  HOST,
  lines,
  networkContract,
  PRIVATE,
  PUBLIC,
  REFUSED,
} from '../../tests/sandbox/contract/network.ts';
import { networkObstacle, startFakeNetwork } from '../../tests/sandbox/fake-network.ts';
import { killAll, processesOf } from '../../tests/sandbox/local.ts';
import { isRoot, USERS } from '../../tests/sandbox/service.ts';

const obstacle = networkObstacle();
if (obstacle) console.warn(`The sandbox's network tests are left out: ${obstacle}.`);

const pastas = (home) => processesOf(home).filter(({ command }) => /^\S*pasta/.test(command));

describe.skipIf(obstacle)('on a fake host', () => {
  let network: Awaited<ReturnType<typeof startFakeNetwork>>;
  beforeAll(async () => {
    network = await startFakeNetwork();
  });
  afterAll(() => network.stop());

  test('the host itself reaches every address that commands are kept from', () => {
    const [program, ...args] = [...network.enter, 'env', '-i', `PATH=${process.env.PATH}`, 'sh', '-c'];
    const output = execFileSync(program, [...args, fetchEach(at8080(['127.0.0.1', HOST, ...PRIVATE]))]);
    expect(String(output).trim().split('\n')).toEqual(['host', 'host', ...PRIVATE.map(() => 'world')]);
  });

  describe.each(USERS)('as %s', (user) => {
    networkContract({
      startService: (options = {}) => network.startService({ ...options, user }),
      forwardsPorts: true,
    });

    test('commands reach the internet by name and by address, and pasta starts only then', async () => {
      const { run, home, warnings, close } = network.startService({ user });
      await run('sleep 0.3');
      expect(pastas(home)).toEqual([]);

      expect(await run(fetchEach(at8080(['example.test', PUBLIC])))).toEqual(lines('world', 'world'));
      expect(pastas(home).map(({ uid }) => uid === 0)).toEqual([false]);
      expect(await warnings()).toEqual([]);

      await close();
      await expect.poll(() => processesOf(home)).toEqual([]);
    });
  });

  const [user] = USERS;

  test('the internet comes back after pasta or the holder is killed', async () => {
    const { run, home } = network.startService({ user });
    const fetchPublic = fetchEach([`${PUBLIC}:8080`]);
    await run(fetchPublic);

    killAll(pastas(home));
    expect(await run(fetchPublic)).toEqual(lines('world'));

    const [pasta] = pastas(home);
    killAll([{ pid: pasta.parent }]);
    await expect.poll(() => processesOf(home).filter(({ command }) => !command.includes('spawner.py'))).toEqual([]);
    expect(await run(fetchPublic)).toEqual(lines('world'));
  });

  test.runIf(isRoot)(
    'a user who may not open the tun device gets commands with no internet, and a warning',
    async () => {
      const { run, warnings } = network.startService({ user: 'an ordinary user', tunMode: '600' });
      expect(await run(fetchEach([`${PUBLIC}:8080`]))).toEqual(lines(REFUSED));
      expect(await warnings()).toEqual([expect.stringMatching(/no internet.*Permission denied.*\/dev\/net\/tun/)]);
    },
  );
});
