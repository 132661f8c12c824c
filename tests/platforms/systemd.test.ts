// One story, in order: an ordinary user's service on a machine with systemd, cgroup v2 and AppArmor.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { startMachine } from './machine.ts';

// Debian's kernel lacks Ubuntu's switch. This profile allows all but user namespaces, except to programs with their own.
const LIKE_UBUNTU = `abi <abi/4.0>, profile like-ubuntu flags=(attach_disconnected, mediate_deleted) {
  capability, network, unix, signal, ptrace, dbus, mqueue, mount, umount, pivot_root, /{,**} rwlkm, /** pix,
}`;
const UNTIL_GO = 'until [ -e go ]; do sleep 1; done; rm go';

const model = await startModel();
let machine: Awaited<ReturnType<typeof startMachine>>;

const sh = (script: string, typed = undefined) => machine.sh(script, typed);
const patiently = (look) => expect.poll(look, { interval: 3000 });
const inWorkspace = (script: string) => sh(`cd "$(ls -dt ~/.holdfast/workspaces/*-* | head -n 1)"; ${script}`);
const isHealthy = () => patiently(() => sh('~/.cache/*/*/bin/curl -fsS 127.0.0.1:8480/health')).toContain('"ok":true');
const servicePid = () => sh('systemctl --user show --value --property MainPID holdfast');

async function afterBoot(before = '') {
  const bootId = () => sh('cat /proc/sys/kernel/random/boot_id');
  await patiently(async () => (await bootId()) !== before).toBe(true);
  machine.lend(new URL(model.url).port);
  return bootId();
}

/** Resolves once the command runs, with a way to wait for what the model then hears of it. */
async function starts(command: string) {
  let heard: string | undefined;
  model.plays(
    calls('execute_command', { command: `echo ran >>ledger; ${command}`, timeout_secs: 3600 }),
    ({ messages }) => {
      heard = messages.findLast(({ role }) => role === 'tool').text;
      return says('Done.');
    },
  );
  const conversations = () => sh('ls ~/.holdfast/workspaces/*/ledger 2>/dev/null | wc -l');
  const before = await conversations();
  await sh('holdfast run --no-project --detach Work');
  await patiently(conversations).not.toBe(before);
  return async () => {
    await patiently(() => heard).toBeDefined();
    expect(await inWorkspace('cat ledger')).toBe('ran\n');
    return heard;
  };
}

let firstBoot: string;

beforeAll(async () => {
  machine = await startMachine(process.env.DEBIAN_FOLDER);
});
afterAll(async () => {
  await machine?.[Symbol.asyncDispose]();
  await model.close();
});

test('a first run leaves little more than a gigabyte, and no npm packages beside the build', async () => {
  firstBoot = await afterBoot();
  expect(await sh('ls holdfast')).not.toContain('node_modules');
  const mebibytes = Number.parseInt(await sh('du -scm .cache holdfast/dist | tail -n 1'), 10);
  console.log(`A first run left ${mebibytes} MiB.`);
  expect(mebibytes).toBeLessThan(1150);
});

test('where AppArmor forbids user namespaces, one question mends it, and for no other program', async () => {
  await sh(`echo '${LIKE_UBUNTU}' | sudo apparmor_parser --replace`);
  const restricted = (command: string, typed = undefined) => sh(`aa-exec -p like-ubuntu -- ${command}`, typed);
  await expect(restricted('holdfast setup sandbox')).rejects.toThrow(
    /administrator run this.*apparmor_parser --replace/s,
  );

  expect(await restricted('holdfast setup sandbox', 'y\n')).toMatch(
    /Run it now\?.*✓ Sandbox +A command ran in bubblewrap/s,
  );
  expect(await restricted('holdfast setup sandbox')).toContain('Commands can reach the internet.');
  await expect(restricted('unshare --user true')).rejects.toThrow('Permission denied');
});

test('the service is installed, and is healthy', async () => {
  const settings = Object.entries({ ...model.settings, SANDBOX_MEMORY_MB: 128 }).map((setting) => setting.join('='));
  await sh(`echo '${settings.join('\n')}' >~/.holdfast/.env`);
  expect(await sh('holdfast service install')).toContain('loginctl enable-linger ada');
  await sh('sudo loginctl enable-linger ada');
  await isHealthy();
  expect(await sh('holdfast service status')).toContain('is running');
});

test('a command outlives a restart of the service', async () => {
  const result = await starts(`${UNTIL_GO}; echo finished`);
  const before = await servicePid();
  await sh('systemctl --user restart holdfast');
  expect(await servicePid()).not.toBe(before);
  await inWorkspace('touch go');
  expect(await result()).toBe('finished\n[Exit code 0.]');
});

test("the kernel holds the sum of a command's processes to the cap on memory, while the service is stopped", async () => {
  const hog = `python3 -c 'import time; kept = b"x" * 70_000_000; time.sleep(3000)'`;
  const result = await starts(`${UNTIL_GO}; ${hog} & ${hog} & wait -n`);
  await sh('systemctl --user stop holdfast');
  await inWorkspace('touch go');
  await patiently(() => sh('cat ~/.holdfast/jobs/*/*/verdict')).toContain('memory 128');
  await sh('systemctl --user start holdfast');
  expect(await result()).toContain('It ran out of memory; the cap is 128 MB');
});

test('after a reboot the service starts by itself, and the command that died is not run again', async () => {
  const result = await starts('sleep 3000');
  await sh('sudo systemd-run --quiet --on-active=1 systemctl reboot');
  await afterBoot(firstBoot);
  expect(await result()).toMatch(/Interrupted, outcome unknown/);
  expect(await sh('sudo cat /sys/kernel/security/apparmor/profiles')).toMatch(/^holdfast-\w+ \(unconfined\)$/m);
});

test('an upgrade keeps the service, as systemd sees it, and its running command', async () => {
  const result = await starts(`${UNTIL_GO}; echo finished`);
  const before = await servicePid();
  await sh('cd upstream; echo >>README.md; git -c user.name=ada -c user.email=ada@example.com commit -qam Change');
  expect(await sh('holdfast upgrade')).toMatch(/^Upgraded from/);
  expect(await servicePid()).toBe(before);
  await inWorkspace('touch go');
  expect(await result()).toBe('finished\n[Exit code 0.]');
});
