import { expect, test } from 'vitest';
import { succeeded } from '../open.ts';

// Every address below is served inside namespaces that fake-network.ts makes, and that have no way to the real network.
export const PUBLIC = '198.51.100.7';
export const HOST = '203.0.113.2';
export const PRIVATE = ['10.1.2.3', '172.20.0.5', '192.168.1.20', '100.64.0.9', '169.254.7.7'];

export const fetchEach = (targets, options = '') =>
  targets.map((target) => `curl -sm 20 ${options} http://${target} || printf 'no(%s)' $?; echo`).join('; ');
export const at8080 = (addresses) => addresses.map((address) => `${address}:8080`);
export const lines = (...answers) => succeeded(`${answers.join('\n')}\n`);
export const REFUSED = 'no(7)';

export function networkContract({ startService, forwardsPorts }) {
  test("the internet is reached, and the host's loopback, its own address and private addresses are refused", async () => {
    const { run } = startService();
    expect(await run(fetchEach(at8080(['example.test', PUBLIC])))).toEqual(lines('world', 'world'));
    const targets = at8080(['127.0.0.1', '0.0.0.0', HOST, 'lan.test', ...PRIVATE]);
    expect(await run(fetchEach(targets))).toEqual(lines(...targets.map(() => REFUSED)));
  });

  test('a command cannot lift the refusal', async () => {
    const { run } = startService();
    const bound = await run(fetchEach(at8080([PUBLIC, '10.1.2.3', HOST]), '--interface if!eth0'));
    expect(bound).toEqual(lines('world', REFUSED, REFUSED));

    const raw = await run(`python3 -c 'import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)'`);
    expect(raw.output).toContain('Operation not permitted');
    const rerouted = await run('PATH=$PATH:/usr/sbin:/sbin ip route add 10.1.2.3 dev eth0');
    expect(rerouted.output).toContain('Operation not permitted');
  });

  test('a job keeps its network after the service is killed, and the next service joins it', async () => {
    const first = startService();
    const id = crypto.randomUUID();
    await first.start('printf served >index.html; exec python3 -m http.server 8000');
    await first.start(`until [ -e go ]; do sleep 0.05; done; ${fetchEach([`example.test:8080`])}`, { id });
    await first.crash();

    const second = startService({ home: first.home, workspaceId: first.workspaceId });
    await second.write('go', '');
    expect(await second.run('never run', { id })).toEqual(lines('world'));
    await expect.poll(() => second.run(fetchEach(['localhost:8000']))).toEqual(lines('served'));
  });

  test('with the network off there is none, even beside a job from when it was on', async () => {
    const before = startService();
    await before.start('sleep 60');
    await before.crash();

    const { home, workspaceId } = before;
    const { run } = startService({ home, workspaceId, settings: { SANDBOX_NETWORK: 'off' } });
    expect(await run(fetchEach([`${PUBLIC}:8080`]))).toEqual(lines(REFUSED));
  });

  test('named addresses are reached, and their neighbours are not', async () => {
    const settings = { SANDBOX_ALLOWED_ADDRESSES: '192.168.1.20, 10.1.2.3/8, localhost:8080' };
    const { run } = startService({ settings });
    const named = at8080(['localhost', '192.168.1.20', '10.9.9.9']);
    const others = ['192.168.1.21:8080', '172.20.0.5:8080', 'localhost:8081'];
    expect(await run(fetchEach([...named, ...others]))).toEqual(
      lines(forwardsPorts ? 'host' : REFUSED, 'world', 'world', REFUSED, REFUSED, REFUSED),
    );
  });
}
