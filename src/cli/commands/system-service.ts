import { userInfo } from 'node:os';
import { inspectSettings } from '../../config/load.ts';
import { defineService, installService, serviceState, uninstallService } from '../../ops/service/index.ts';
import { launcherOf } from '../../ops/version.ts';
import { explainAs } from '../errors.ts';
import { type Flags, openInstall } from '../install.ts';
import { holdHome } from '../service/home.ts';

/** Each returns the exit code. */
export function serviceCommands(flags: Flags) {
  const { home, checkout } = openInstall(flags, { quiet: true });
  const { platform, env } = process;
  const service = defineService(launcherOf(checkout), home, { platform, env, account: userInfo() });

  function warnOfLostSettings(): void {
    const { chosen } = inspectSettings({ flags, env, checkout });
    const names = [...chosen].filter(([name, { origin }]) => origin === 'environment' && name !== 'HOLDFAST_HOME');
    if (names.length === 0) return;
    console.error(`The service will not see this shell's ${names.map(([name]) => name).join(', ')}. Use ${home}/.env.`);
  }

  return {
    async install({ print }: { print?: boolean }) {
      if (print) {
        process.stdout.write(service.text);
        return 0;
      }
      await uninstallService(service);
      holdHome(home, 'service install')[Symbol.dispose]();
      await installService(service).catch(explainAs(`Could not install ${service.file}.`));
      warnOfLostSettings();
      console.log([`Installed ${service.file}, and started it.`, ...service.advice].join('\n'));
      return 0;
    },

    async status() {
      const state = await serviceState(service);
      console.log(`The service for ${home} is ${state}.`);
      if (state !== 'not installed') console.log([`Its file: ${service.file}`, ...service.advice].join('\n'));
      return Number(state !== 'running');
    },

    async uninstall() {
      const was = await uninstallService(service);
      console.log(was ? `Stopped and removed the service. ${home} is as it was.` : 'No service is installed.');
      return 0;
    },
  };
}
