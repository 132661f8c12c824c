import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

const SSHD = '/usr/sbin/sshd';

/** For `skipIf`. In CI nothing is left out, so a missing sshd fails. */
export const noSshd = !existsSync(SSHD) && process.env.CI !== 'true';

/** A real sshd on loopback for one test, which lets this user in with the key at `keyFile`. */
export async function startSshd(folder: string) {
  const [hostKey, keyFile, config] = ['host-key', 'user-key', 'sshd.conf'].map((name) => join(folder, name));
  for (const path of [hostKey, keyFile]) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path]);
  const port = await freePort();

  const lines = [`ListenAddress 127.0.0.1:${port}`, `HostKey ${hostKey}`, `AuthorizedKeysFile ${keyFile}.pub`];
  const fixed = ['PidFile none', 'StrictModes no', 'PasswordAuthentication no', 'Subsystem sftp internal-sftp'];
  writeFileSync(config, [...lines, ...fixed].join('\n'));
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const child = spawn(SSHD, ['-D', '-e', '-f', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void child.kill());

  const target = { host: '127.0.0.1', port, remote_user: userInfo().username };
  const sshd = { keyFile, target, hostKey: readFileSync(`${hostKey}.pub`, 'utf8'), log: '' };
  child.stderr.on('data', (text) => {
    sshd.log += text;
  });
  await until('sshd listens', () => sshd.log.includes('Server listening'));
  return sshd;
}
