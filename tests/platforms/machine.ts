/** A Debian under QEMU's emulation, with a clone of the last commit that its user `ada` has run once. It has no way out. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { shell } from '../docker/engine.ts';
import { freePort } from '../harness/ports.ts';

// The first run is made from outside, at the paths that it will have: emulated, it would take most of an hour.
const MAKE_DISK = String.raw`
  debian=$1 checkout=$2; cd "$3"
  cp -a "$debian" root
  ssh-keygen -q -t ed25519 -N '' -f key
  useradd --root "$PWD/root" --create-home --uid 1000 --shell /bin/bash --password '*' ada
  echo 'ada ALL=(ALL) NOPASSWD: ALL' >root/etc/sudoers.d/ada
  install -D -m 600 key.pub root/home/ada/.ssh/authorized_keys
  printf '[Match]\nType=ether\n[Network]\nDHCP=ipv4\n' >root/etc/systemd/network/wired.network
  echo '127.0.0.1 localhost guest' >root/etc/hosts
  echo guest >root/etc/hostname
  systemctl --root root --quiet enable systemd-networkd

  git clone --quiet "$checkout" root/home/ada/upstream
  unshare --mount sh -ec 'mount --bind root/home /home; git clone --quiet /home/ada/upstream /home/ada/holdfast
    XDG_CACHE_HOME=/home/ada/.cache /home/ada/holdfast/holdfast --help >/dev/null'
  ln -s /home/ada/holdfast/holdfast root/usr/local/bin
  chown -R 1000:1000 root/home/ada
  mkfs.ext4 -q -d root disk 8G
  cp root/boot/vmlinuz-* kernel; cp root/boot/initrd.img-* initrd
  rm -rf root`;

export async function startMachine(debian: string) {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-machine-'));
  await shell(MAKE_DISK, debian, join(import.meta.dirname, '../..'), folder);
  const port = await freePort();
  const qemu = spawn(
    'qemu-system-x86_64',
    [
      ...['-accel', 'tcg', '-cpu', 'Nehalem', '-smp', '2', '-m', '3G', '-display', 'none', '-serial', 'file:console'],
      ...['-kernel', 'kernel', '-initrd', 'initrd', '-append', 'root=/dev/vda rw console=ttyS0 mitigations=off'],
      ...['-drive', 'file=disk,format=raw,if=virtio,cache=unsafe'],
      ...['-nic', `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`],
    ],
    { cwd: folder, stdio: ['ignore', 'inherit', 'inherit'] },
  );
  const exited = once(qemu, 'exit');
  const login = [
    ...['-F', 'none', '-i', join(folder, 'key'), '-p', String(port), '-o', 'LogLevel=error', '-o', 'ConnectTimeout=20'],
    ...['-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null', '-o', 'BatchMode=yes', 'ada@127.0.0.1'],
  ];

  return {
    /** Logs in for one script. With `typed`, that has a terminal. */
    async sh(script: string, typed: string | undefined = undefined) {
      const running = promisify(execFile)('ssh', [typed ? '-tt' : '-T', ...login, `set -e; ${script}`]);
      running.child.stdin.end(typed);
      return (await running.catch((error) => Promise.reject(new Error(error.stdout + error.stderr)))).stdout;
    },
    /** Lets the machine reach this port of our loopback at its own, until it shuts down. */
    lend: (lent: string) => void spawn('ssh', ['-N', '-R', `${lent}:127.0.0.1:${lent}`, ...login], { stdio: 'ignore' }),
    console: () => readFileSync(join(folder, 'console'), 'utf8'),
    async [Symbol.asyncDispose]() {
      qemu.kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
