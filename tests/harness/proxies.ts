import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Settings } from '../../src/config/settings.ts';
import { openNetwork } from '../../src/network/index.ts';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

const has = (program: string) => existsSync(`/usr/bin/${program}`);
const isInstalled = has('tinyproxy') && has('microsocks');

/** For `skipIf`. In CI nothing is left out, so a missing proxy fails. */
export const noProxies = !isInstalled && process.env.CI !== 'true';
export const noCertutil = !has('certutil') && process.env.CI !== 'true';

/** The one name that the proxies resolve, to loopback. Nothing else does, so whatever arrives under it came through one. */
export const FAR_HOST = 'far.test';

/** The address of a server on loopback, as it is reached through a proxy. */
export const far = (url: string) => url.replaceAll('127.0.0.1', FAR_HOST);

export const allFar = (settings: object) => JSON.parse(far(JSON.stringify(settings)));

const THIS_MACHINE = {
  enter: [] as string[],
  async connect(port: number) {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return socket;
  },
};

/** tinyproxy for `http` or microsocks for `socks5`, on the loopback of `machine`, with a hosts file of its own and no DNS. */
export async function startProxy(
  scheme: 'http' | 'socks5',
  { user = '', password = '', tunnelsOnlyTo = 0, hosts = [] as string[], machine = THIS_MACHINE } = {},
) {
  const folder = mkdtempSync(join(tmpdir(), 'proxy-'));
  const write = (name: string, ...lines: string[]) => {
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
    return join(folder, name);
  };
  const port = await freePort();
  const basicAuth = user && `BasicAuth ${user} ${password}`;
  const connectPort = tunnelsOnlyTo ? `ConnectPort ${tunnelsOnlyTo}` : '';
  const config = ['Listen 127.0.0.1', `Port ${port}`, 'LogLevel Connect', basicAuth, connectPort];
  const command = {
    http: ['tinyproxy', '-d', '-c', write('config', ...config)],
    socks5: ['microsocks', '-i', '127.0.0.1', '-p', `${port}`, ...(user ? ['-u', user, '-P', password] : [])],
  }[scheme];
  const files = [
    ...['--ro-bind', write('hosts', `127.0.0.1 ${FAR_HOST}`, ...hosts), '/etc/hosts'],
    ...['--ro-bind', write('nsswitch.conf', 'hosts: files'), '/etc/nsswitch.conf'],
  ];
  const [program, ...args] = [...machine.enter, 'bwrap', '--dev-bind', '/', '/', ...files, '--die-with-parent'];
  const child = spawn(program, [...args, ...command]);

  const login = user && `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`;
  const proxy = {
    url: `${scheme}://${login}127.0.0.1:${port}`,
    host: `127.0.0.1:${port}`,
    /** Names the host and port of each connection. */
    log: '',
    [Symbol.dispose]() {
      child.kill('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
  for (const output of [child.stdout, child.stderr]) {
    output.on('data', (text) => {
      proxy.log += text;
    });
  }
  await until(`${command[0]} listens`, async () => (await machine.connect(port)).destroy());
  return proxy;
}

/** Has this process obey these settings until the test ends. */
export function useNetwork(values: object): void {
  // No test may ask the real resolver. Nothing is sent to port 1, which `fetch` refuses.
  const [settings, unset] = [Settings.parse({ PROXY_DNS_URL: 'http://127.0.0.1:1', ...values }), Settings.parse({})];
  openNetwork(() => settings);
  onTestFinished(() => openNetwork(() => unset));
}

if (import.meta.main && !isInstalled) {
  console.error('The proxy tests cannot run and are left out: install tinyproxy-bin and microsocks.');
}
if (import.meta.main && !has('certutil')) {
  console.error("The test of the browser's certificates cannot run and is left out: install libnss3-tools.");
}
