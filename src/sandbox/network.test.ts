import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { networkObstacle, startFakeNetwork } from '../../tests/sandbox/fake-network.ts';
import { killAll, processesOf } from '../../tests/sandbox/local.ts';
import { succeeded } from '../../tests/sandbox/open.ts';
import { isRoot, USERS } from '../../tests/sandbox/service.ts';

// Every address below is served inside namespaces that this file makes, and that have no way to the real network.
const PUBLIC = '198.51.100.7';
const HOST = '203.0.113.2';
const PRIVATE = ['10.1.2.3', '172.20.0.5', '192.168.1.20', '100.64.0.9', '169.254.7.7'];

const obstacle = networkObstacle();
if (obstacle) console.warn(`The sandbox's network tests are left out: ${obstacle}.`);

const fetchEach = (targets, options = '') =>
  targets.map((target) => `curl -sm 20 ${options} http://${target} || printf 'no(%s)' $?; echo`).join('; ');
const at8080 = (addresses) => addresses.map((address) => `${address}:8080`);
const lines = (...answers) => succeeded(`${answers.join('\n')}\n`);
const REFUSED = 'no(7)';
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

    test("the host's loopback, its own address and private addresses are refused", async () => {
      const { run } = network.startService({ user });
      const targets = at8080(['127.0.0.1', '0.0.0.0', HOST, 'lan.test', ...PRIVATE]);
      expect(await run(fetchEach(targets))).toEqual(lines(...targets.map(() => REFUSED)));
    });

    test('a command cannot lift the refusal', async () => {
      const { run } = network.startService({ user });
      const bound = await run(fetchEach(at8080([PUBLIC, '10.1.2.3', HOST]), '--interface if!eth0'));
      expect(bound).toEqual(lines('world', REFUSED, REFUSED));

      const raw = await run(`python3 -c 'import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)'`);
      expect(raw.output).toContain('Operation not permitted');
      const rerouted = await run('PATH=$PATH:/usr/sbin:/sbin ip route add 10.1.2.3 dev eth0');
      expect(rerouted.output).toContain('Operation not permitted');
    });

    test('named addresses are reached, and their neighbours are not', async () => {
      const settings = { SANDBOX_ALLOWED_ADDRESSES: '192.168.1.20, 10.1.2.3/8, localhost:8080' };
      const { run } = network.startService({ user, settings });
      const named = at8080(['localhost', '192.168.1.20', '10.9.9.9']);
      const others = ['192.168.1.21:8080', '172.20.0.5:8080', 'localhost:8081'];
      expect(await run(fetchEach([...named, ...others]))).toEqual(
        lines('host', 'world', 'world', REFUSED, REFUSED, REFUSED),
      );
    });

    test('a job keeps its network after the service is killed, and the next service joins it', async () => {
      const first = network.startService({ user });
      const id = crypto.randomUUID();
      await first.start('printf served >index.html; exec python3 -m http.server 8000');
      await first.start(`until [ -e go ]; do sleep 0.05; done; ${fetchEach([`example.test:8080`])}`, { id });
      await first.crash();

      const second = network.startService({ user, home: first.home, workspaceId: first.workspaceId });
      await second.write('go', '');
      expect(await second.run('never run', { id })).toEqual(lines('world'));
      await expect.poll(() => second.run(fetchEach(['localhost:8000']))).toEqual(lines('served'));
    });
  });

  const [user] = USERS;

  test('with the network off there is none, even beside a job from when it was on', async () => {
    const before = network.startService({ user });
    await before.start('sleep 60');
    await before.crash();

    const { home, workspaceId } = before;
    const { run } = network.startService({ user, home, workspaceId, settings: { SANDBOX_NETWORK: 'off' } });
    expect(await run(fetchEach([`${PUBLIC}:8080`]))).toEqual(lines(REFUSED));
  });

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
