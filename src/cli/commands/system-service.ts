import { userInfo } from 'node:os';
import { inspectSettings } from '../../config/load.ts';
import { defineService, installService, serviceState, uninstallService } from '../../ops/service/index.ts';
import { launcherOf } from '../../ops/version.ts';
import { explainAs } from '../errors.ts';
import { type Install, sourcesOf } from '../install.ts';
import { holdHome } from '../service/home.ts';
import { permitSandbox } from '../service/permit-sandbox.ts';

function serviceOf({ home, checkout }: Install) {
  const { platform, env } = process;
  return defineService(launcherOf(checkout), home, { platform, env, account: userInfo() });
}

function warnOfLostSettings({ flags, home }: Install): void {
  const { chosen } = inspectSettings(sourcesOf(flags));
  const names = [...chosen].filter(([name, { origin }]) => origin === 'environment' && name !== 'HOLDFAST_HOME');
  if (names.length === 0) return;
  console.error(`The service will not see this shell's ${names.map(([name]) => name).join(', ')}. Use ${home}/.env.`);
}

export async function install(ours: Install, { print }: { print?: boolean }): Promise<void> {
  const service = serviceOf(ours);
  if (print) return void process.stdout.write(service.text);
  await permitSandbox(ours);
  await uninstallService(service);
  holdHome(ours.home, 'service install')[Symbol.dispose]();
  await installService(service).catch(explainAs(`Could not install ${service.file}.`));
  warnOfLostSettings(ours);
  console.log([`Installed ${service.file}, and started it.`, ...service.advice].join('\n'));
}

/** Returns the exit code. */
export async function status(ours: Install): Promise<number> {
  const service = serviceOf(ours);
  const state = await serviceState(service);
  console.log(`The service for ${ours.home} is ${state}.`);
  if (state !== 'not installed') console.log([`Its file: ${service.file}`, ...service.advice].join('\n'));
  return Number(state !== 'running');
}

export async function uninstall(ours: Install): Promise<string> {
  const was = await uninstallService(serviceOf(ours));
  return was ? `Stopped and removed the service. ${ours.home} is as it was.` : 'No service is installed.';
}
