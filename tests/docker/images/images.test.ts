import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { shell, startEngine } from '../engine.ts';

const CHECKOUT = join(import.meta.dirname, '../../..');
const { BASE_FOLDER, TOOLCHAIN } = process.env;

const COMMAND = `echo ran >>ledger; until [ -e go ]; do sleep 0.1; done
  ffmpeg -v error -f lavfi -i sine=d=1 tone.mp3 && yt-dlp --version >/dev/null && git init -q && rg -c ran ledger; whoami; ls`;

// Postgres and Temporal are the embedded ones here, since the images that Compose names cannot be pulled.
test('the images build, and a task in them outlives the container of its broker', async () => {
  const engine = await startEngine();
  onTestFinished(engine.stop, 300_000);
  const docker = async (...args: string[]) =>
    (
      await shell('docker "$@" 2>&1', '-H', `unix://${engine.socket}`, ...args).catch((error) =>
        Promise.reject(new Error(error.stdout)),
      )
    ).stdout;

  const importBase = `cd "$1"; socket=$2; shift 2
    tar -c --transform 's,^node_modules,opt/holdfast/&,S' . "$@" | docker -H "unix://$socket" import - base`;
  await shell('chmod 755 "$1/root"; touch "$2/node_modules/.package-lock.json"', BASE_FOLDER, CHECKOUT);
  await shell(importBase, BASE_FOLDER, engine.socket, TOOLCHAIN, '-C', CHECKOUT, 'node_modules');
  const build = (name: string, ...more: string[]) =>
    shell(
      'DOCKER_BUILDKIT=0 docker "$@" >&2',
      '-H',
      `unix://${engine.socket}`,
      'build',
      '--network=none',
      '--build-arg=BASE=base',
      `--file=${CHECKOUT}/docker/${name}.Dockerfile`,
      ...more,
      CHECKOUT,
    );
  await build('sandbox', '--tag=holdfast-sandbox');
  await build('holdfast', '--tag=holdfast', '--target=holdfast', `--build-arg=CACHE=${dirname(dirname(TOOLCHAIN))}`);

  const shared = ['run', '--detach', '--init', '--network=none', '--env=SANDBOXD_SOCKET=/run/sandboxd/sandboxd.sock'];
  const startBroker = () =>
    docker(
      ...shared,
      '--name=sandboxd',
      '--user=0:1000',
      '--env=SANDBOX_BACKEND=docker',
      `--volume=${engine.socket}:/var/run/docker.sock`,
      '--volume=workspaces:/data',
      '--volume=broker:/run/sandboxd',
      'holdfast',
      'serve',
      '--role',
      'sandboxd',
    );
  await startBroker();
  await docker(
    ...shared,
    '--name=app',
    '--cap-drop=ALL',
    '--env=SANDBOX_BACKEND=broker',
    '--volume=home:/data',
    '--volume=broker:/run/sandboxd:ro',
    'holdfast',
  );
  await expect.poll(() => docker('logs', 'app')).toContain('Holdfast is running');

  const { State } = await engine.docker.getContainer('app').inspect();
  const model = spawn('nsenter', [
    '--net',
    `--target=${State.Pid}`,
    process.execPath,
    join(import.meta.dirname, 'model-main.ts'),
    COMMAND,
  ]);
  onTestFinished(() => void model.kill());
  const lines = createInterface({ input: model.stdout })[Symbol.asyncIterator]();
  const settings = Object.entries(JSON.parse((await lines.next()).value)).map((setting) => setting.join('='));
  await docker('exec', 'app', 'sh', '-c', 'echo "$0" >/data/.env', settings.join('\n'));

  const answer = docker('exec', 'app', 'holdfast', 'run', 'Make a tone');
  const inWorkspace = (script: string) => docker('exec', 'sandboxd', 'sh', '-c', `cd /data/workspaces/* && ${script}`);
  await expect.poll(() => inWorkspace('cat ledger')).toBe('ran\n');
  await docker('rm', '--force', 'sandboxd');
  await startBroker();
  await inWorkspace('touch go');

  expect(await answer).toContain('Done.');
  model.stdin.end();
  expect(JSON.parse((await lines.next()).value)).toEqual(['1\nagent\ngo\nledger\ntone.mp3\n[Exit code 0.]']);
});
