import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { guardContract } from '../../tests/sandbox/contract/guard.ts';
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
import { killAll, processesOf, stillRunning } from '../../tests/sandbox/local.ts';
import { UNTIL_GO } from '../../tests/sandbox/open.ts';
import { isRoot, startService as startOnHost, USERS } from '../../tests/sandbox/service.ts';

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

  describe('through the proxy', () => {
    guardContract({ network: () => network, startService: (options) => network.startService({ ...options, user }) });
  });

  test("a mirror's login fetches, and publishes nothing", async () => {
    const settings = { NODE_EXTRA_CA_CERTS: network.authority, GOPROXY: 'https://ada:a-long-password@api.test' };
    network.requests();
    await network.startService({ user, settings }).run('curl -s $GOPROXY; curl -s -X PUT $GOPROXY');
    const logins = network.requests().map(({ headers }) => atob(headers.authorization.slice('Basic '.length)));
    expect(logins).toEqual(['ada:a-long-password', expect.stringContaining('placeholder')]);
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

  describe.runIf(isRoot)('with no use of the tun device', () => {
    const startService = (options = {}) =>
      network.startService({ user: 'an ordinary user', tunMode: '600', ...options });
    const proxies = (home) => {
      const [resident] = processesOf(home).filter(({ command }) => command.includes('holdfast-network'));
      return processesOf(home).filter(
        ({ parent, command }) => parent === resident?.parent && command.includes('door.py FOLDER'),
      );
    };

    test('commands get out through a proxy, which starts only then and ends with its holder', async () => {
      const { run, home, traits } = startService();
      expect(await traits()).toMatchObject({ network: 'proxy', networkCause: expect.stringContaining('/dev/net/tun') });
      await run('true');
      expect(proxies(home)).toEqual([]);

      const url = 'http://example.test:8080';
      const python = `python3 -c 'from urllib.request import urlopen; print(urlopen("${url}").read().decode())'`;
      const node = `node --no-warnings -e 'fetch("${url}").then((answer) => answer.text()).then(console.log)'`;
      const curl = `${fetchEach([`${PUBLIC}:8080`])}; ${fetchEach(['example.test:8080'], '--proxytunnel')}`;
      expect(await run(`${python}; ${node}; ${curl}`)).toEqual(lines('world', 'world', 'world', 'world'));

      const [proxy] = proxies(home);
      killAll([{ pid: proxy.parent }]);
      await expect.poll(() => stillRunning([proxy])).toEqual([]);
    });

    test("root's commands get the proxy too where the device fails, and the doctor then says so", async () => {
      const mounts = ['--dev-bind', '/dev/null', '/dev/net/tun'];
      const { run, traits } = startOnHost({
        before: network.enter,
        mounts,
        settings: { SANDBOX_ALLOWED_ADDRESSES: '0.0.0.0/0' },
      });
      const refusal = '0.0.0.0 is a private address, which commands may not reach.\n';
      expect(await run(fetchEach(at8080([HOST, '0.0.0.0'])))).toEqual(lines('host', refusal));
      expect(await traits()).toMatchObject({ network: 'proxy', networkCause: expect.stringContaining('ioctl') });
    });

    test('the proxy refuses what pasta does, and reaches what is named', async () => {
      const { run } = startService({ settings: { SANDBOX_ALLOWED_ADDRESSES: '192.168.1.21, localhost:8080' } });
      const closed = ['127.0.0.1', '0.0.0.0', HOST, 'lan.test', ...PRIVATE];
      const refusals = closed.map((host) => `${host} is a private address, which commands may not reach.\n`);
      expect(await run(fetchEach(at8080(closed), '--noproxy none'))).toEqual(lines(...refusals));

      const tunnelled = at8080([...closed, '[::ffff:7f00:1]']);
      const tunnels = await run(fetchEach(tunnelled, '--noproxy none --proxytunnel -w "%{http_connect} "'));
      expect(tunnels.output.match(/^\d+/gm)).toEqual(tunnelled.map(() => '403'));

      const named = ['192.168.1.21:8080', 'localhost:8080', 'localhost:8081'];
      expect(await run(fetchEach(named))).toEqual(lines('world', 'host', REFUSED));
      expect(await run(fetchEach([`${PUBLIC}:8080`], '--noproxy "*"'))).toEqual(lines(REFUSED));
    });

    test('a job keeps the proxy after the service is killed', async () => {
      const first = startService();
      const id = crypto.randomUUID();
      await first.start(`${UNTIL_GO}; ${fetchEach(['example.test:8080'])}`, { id });
      await first.crash();

      const second = startService({ home: first.home, workspaceId: first.workspaceId });
      await second.write('go', '');
      expect(await second.run('never run', { id })).toEqual(lines('world'));
    });
  });
});
