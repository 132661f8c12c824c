/** A Docker engine of the tests' own, on a fake host that has no way to the real network. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, globSync, mkdtempSync, rmdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import Docker from 'dockerode';
import { until } from '../harness/wait.ts';
import { startFakeNetwork } from '../sandbox/fake-network.ts';

export const shell = (script: string, ...args: string[]) =>
  promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script, 'bash', ...args], { maxBuffer: 2 ** 26 });

export type Engine = Awaited<ReturnType<typeof startEngine>>;

export async function startEngine() {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-docker-'));
  const cgroup = basename(folder);
  const socket = join(folder, 'docker.sock');
  const network = await startFakeNetwork();

  const config = {
    hosts: [`unix://${socket}`],
    'data-root': join(folder, 'data'),
    'exec-root': join(folder, 'exec'),
    pidfile: join(folder, 'pid'),
    'deprecated-key-path': join(folder, 'key.json'),
    'exec-opts': ['native.cgroupdriver=cgroupfs'],
    'cgroup-parent': `/${cgroup}`,
    'containerd-namespace': cgroup,
    'shutdown-timeout': 1,
  };
  writeFileSync(join(folder, 'daemon.json'), JSON.stringify(config));
  const [program, ...args] = [...network.enter, 'dockerd', '--config-file', join(folder, 'daemon.json')];
  const daemon = spawn(program, args, {
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(daemon, 'exit');
  let log = '';
  daemon.stderr.on('data', (text) => {
    log += text;
  });

  const docker = new Docker({ socketPath: socket, host: undefined });
  async function stop() {
    daemon.kill();
    await exited;
    await network.stop();
    for (const path of globSync(`/sys/fs/cgroup/{,*/}${cgroup}`)) if (existsSync(path)) rmdirSync(path);
    await shell('rm -rf "$1"', folder);
  }

  await until('the engine answers', async () => daemon.exitCode !== null || docker.ping().catch(() => false));
  if (daemon.exitCode !== null) {
    await stop();
    throw new Error(`The Docker engine did not start:\n${log}`);
  }
  // For a service that runs as an ordinary user.
  chmodSync(folder, 0o711);
  chmodSync(socket, 0o666);
  return { docker, socket, network, stop };
}
